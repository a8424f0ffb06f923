# The core also lives inside the preloaded library: it uses libc and libm alone, and never exits
# or prints.
reports_core_sources = files(
  'clues.c',
  'explain.c',
  'diagnosis/causes.c',
  'diagnosis/episode.c',
  'diagnosis/episodes.c',
  'diagnosis/evidence.c',
  'diagnosis/extent_tree.c',
  'diagnosis/figures.c',
  'diagnosis/folding.c',
  'diagnosis/footprints.c',
  'diagnosis/growth.c',
  'diagnosis/live_values.c',
  'diagnosis/memory.c',
  'diagnosis/pattern.c',
  'diagnosis/sources.c',
  'diagnosis/steps.c',
  'diagnosis/tracker.c',
  'diagnosis/writers.c',
  'dump_request.c',
  'file.c',
  'finding.c',
  'float_format.c',
  'history.c',
  'json/stream.c',
  'json/write.c',
  'json/write_finding.c',
  'json/write_operator.c',
  'json/write_shared.c',
  'list.c',
  'output_path.c',
  'phrases.c',
  'references.c',
  'report.c',
  'settings.c',
  'stack.c',
  'string_list.c',
  'suggest.c',
  'text.c',
  'text_file.c',
)
reports_core = declare_dependency(
  link_with: static_library(
    'reports_core',
    reports_core_sources,
    include_directories: root,
    gnu_symbol_visibility: 'hidden',
    pic: true,
  ),
  include_directories: root,
  dependencies: libm,
)

subdir('render')

# What only the command needs: reading, merging and the renderings.
reports_full_sources = files(
  'json/node.c',
  'json/read.c',
  'json/read_finding.c',
  'json/read_operator.c',
  'json/read_shared.c',
  'json/syntax.c',
  'merge.c',
  'terminal.c',
)
reports_full = declare_dependency(
  link_with: static_library(
    'reports_full',
    reports_full_sources,
    render_sources,
    dependencies: [reports_core, cjson],
  ),
  dependencies: [reports_core, cjson],
)
