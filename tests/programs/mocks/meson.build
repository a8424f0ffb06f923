shared_library(
  'cuda',
  'logging_driver.c',
  name_suffix: 'so.1',
  dependencies: libdl,
)
shared_library('user_preload', 'user_preload.c', dependencies: [cuda_headers, libdl])
shared_library('nvtx_tool', 'nvtx_tool.c')
shared_library('scarce_memory', 'scarce_memory.c', dependencies: libdl)
executable('starter', 'starter.c')
executable('starter-static', 'starter.c', c_args: '-fPIE', link_args: '-static-pie', override_options: 'b_sanitize=none')
