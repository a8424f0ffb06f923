render_scenes = declare_dependency(
  link_with: static_library('render_scenes', 'scenes.c', dependencies: reports_full),
  dependencies: reports_full,
)

test(
  'render',
  executable(
    'render_test',
    files('formats_test.c', 'summary_test.c'),
    dependencies: [render_scenes, report_samples, test_scratch],
  ),
  suite: 'unit',
  timeout: 120,
)
