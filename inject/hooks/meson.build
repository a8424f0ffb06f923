# The hooks of the math libraries, apart so that a test can call them with nothing behind them.
library_hook_sources = files(
  'blas/call.c',
  'blas/lt.c',
  'blas/names.c',
  'blas/routines.c',
  'blas/shapes.c',
  'blas/storage.c',
  'data_types.c',
  'routine.c',
)

library_hooks = static_library(
  'library_hooks',
  library_hook_sources,
  c_args: '-Wno-missing-field-initializers',
  dependencies: [reports_core, cuda_headers],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
