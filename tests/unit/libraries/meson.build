library_tests = files(
  'blas_examples_test.c',
  'blas_reference_test.c',
  'keys_test.c',
  'lt_test.c',
  'rig.c',
)
if has_cudnn
  library_tests += files('dnn_backend_test.c', 'dnn_legacy_test.c')
endif

test(
  'libraries',
  executable(
    'libraries_test',
    library_tests,
    link_whole: library_hooks,
    link_with: inject_core,
    dependencies: [reports_core, criterion, cudnn_headers, libdl, libm],
    build_rpath: cudnn_rpath,
  ),
  suite: 'unit',
  timeout: 120,
)
