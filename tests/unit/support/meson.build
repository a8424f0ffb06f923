# Helpers that several suites share.
test_scratch = declare_dependency(
  link_with: static_library('test_scratch', 'scratch.c', dependencies: [reports_core, criterion]),
  dependencies: [reports_core, criterion, report_keeper],
)

wrapped_allocators = []
foreach allocator : ['malloc', 'calloc', 'realloc', 'reallocarray', 'strdup', 'strndup']
  wrapped_allocators += '-Wl,--wrap=' + allocator
endforeach

failing_allocators = declare_dependency(
  sources: files('failing_allocators.c'),
  include_directories: root,
  link_args: wrapped_allocators,
)
