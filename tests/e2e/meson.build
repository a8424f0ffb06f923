# One executable holds the end-to-end tests, and runs once for each target.
e2e_tests = files(
  'scale_test.c',
)

e2e = executable(
  'e2e',
  e2e_tests,
  files('expect.c', 'harness.c', 'main.c', 'target.c'),
  include_directories: root,
  dependencies: [criterion, cjson, cuda_headers, libdl, libm],
)

foreach target : ['simulator', 'gpu', 'gpu-static']
  test(
    'e2e-' + target,
    e2e,
    env: {'E2E_TARGET': target},
    suite: target == 'simulator' ? 'e2e' : 'hardware',
    is_parallel: false, # Criterion already uses every core
    timeout: 900,
  )
endforeach
