reports_test_support = declare_dependency(
  link_with: static_library(
    'reports_test_support',
    'samples.c',
    'scratch.c',
    dependencies: [reports_full, criterion],
  ),
  dependencies: [reports_full, criterion],
)

reports_tests = files(
  'allocation_test.c',
  'file_test.c',
  'float_format_test.c',
  'history_test.c',
  'json_test.c',
  'merge_test.c',
  'report_test.c',
  'settings_test.c',
  'summary_test.c',
  'tracker_test.c',
)

failing_allocators = []
foreach allocator : ['calloc', 'realloc', 'reallocarray', 'strdup', 'strndup']
  failing_allocators += '-Wl,--wrap=' + allocator
endforeach

test(
  'reports',
  executable(
    'reports_test',
    reports_tests,
    link_args: failing_allocators,
    dependencies: reports_test_support,
  ),
  suite: 'unit',
  timeout: 120,
)
