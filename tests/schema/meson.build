kept_reports = meson.current_build_dir() / 'kept'
report_keeper = declare_dependency(
  link_with: static_library(
    'report_keeper',
    'keep.c',
    c_args: '-DKEPT_REPORTS="@0@"'.format(kept_reports),
    include_directories: root,
  ),
)

# These two run alone, before and after all other tests.
foreach moment, priority : {'begin': 1000, 'end': -1000}
  test(
    'schema-' + moment,
    find_program('validate.py'),
    args: [moment, kept_reports],
    suite: 'schema',
    priority: priority,
    is_parallel: false,
    timeout: 300,
  )
endforeach
