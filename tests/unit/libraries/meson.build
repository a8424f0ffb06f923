library_tests = files('blas_examples_test.c', 'blas_reference_test.c', 'lt_test.c', 'rig.c')

test(
  'libraries',
  executable(
    'libraries_test',
    library_tests,
    link_whole: library_hooks,
    link_with: inject_core,
    dependencies: [reports_core, criterion, cuda_headers, libdl, libm],
  ),
  env: {'CUDA_LIB': cuda_lib},
  suite: 'unit',
  timeout: 120,
)
