render_scenes = declare_dependency(
  link_with: static_library('render_scenes', 'scenes.c', dependencies: reports_full),
  dependencies: reports_full,
)

test(
  'render',
  executable(
    'render_test',
    files('formats_test.c', 'page_test.c', 'summary_test.c'),
    c_args: '-DTESTS_FOLDER="@0@"'.format(meson.project_source_root() / 'tests'),
    dependencies: [render_scenes, report_samples, test_scratch],
  ),
  suite: 'unit',
  timeout: 300,
)
