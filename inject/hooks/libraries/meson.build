# The hooks of the math libraries, apart so that a test can call them with nothing behind them.
library_hook_sources = files(
  '../../../arch/x86_64/any_call.c',
  'blas/call.c',
  'blas/lt.c',
  'blas/lt_descriptors.c',
  'blas/lt_operands.c',
  'blas/names.c',
  'blas/routines.c',
  'blas/shapes.c',
  'blas/storage.c',
  'data_types.c',
  'routine.c',
)

# conda puts cuDNN beside nvcc's folder, and not with the rest of the toolkit.
cudnn_prefix = cuda_bin / '..'
cudnn_headers = declare_dependency(
  compile_args: ['-idirafter', cudnn_prefix / 'include'],
  dependencies: cuda_headers,
)
cudnn_rpath = cuda_lib + ':' + cudnn_prefix / 'lib'
has_cudnn = cc.has_header('cudnn_graph.h', dependencies: cudnn_headers)
if has_cudnn
  library_hook_sources += files(
    'dnn/backend.c',
    'dnn/descriptors.c',
    'dnn/layout.c',
    'dnn/legacy.c',
    'dnn/library.c',
    'dnn/roles.c',
    'dnn/routines.c',
  )
else
  warning('The toolkit has no cuDNN 9, so calls of cuDNN will be reported as unchecked.')
endif

library_hooks = static_library(
  'library_hooks',
  library_hook_sources,
  c_args: '-Wno-missing-field-initializers',
  dependencies: [reports_core, cudnn_headers],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
