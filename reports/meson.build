# The core also lives inside the preloaded library: it uses libc and libm alone, and never exits
# or prints.
reports_core_sources = base_sources + settings_sources + files(
  'delivery/launcher.c',
  'delivery/output_file.c',
  'delivery/output_kind.c',
  'delivery/output_path.c',
  'delivery/secrets.c',
  'diagnosis/bad_reads.c',
  'diagnosis/causes.c',
  'diagnosis/episode.c',
  'diagnosis/episodes.c',
  'diagnosis/evidence.c',
  'diagnosis/extent_tree.c',
  'diagnosis/folding.c',
  'diagnosis/footprints.c',
  'diagnosis/growth.c',
  'diagnosis/live_values.c',
  'diagnosis/memory.c',
  'diagnosis/narrowed_masks.c',
  'diagnosis/statistics.c',
  'diagnosis/steps.c',
  'diagnosis/tracker.c',
  'diagnosis/writers.c',
  'explain/clues.c',
  'explain/explain.c',
  'explain/phrases.c',
  'explain/suggest.c',
  'json/excerpt.c',
  'json/stream.c',
  'json/write.c',
  'json/write_finding.c',
  'json/write_shared.c',
  'model/figures.c',
  'model/finding.c',
  'model/float_format.c',
  'model/history.c',
  'model/identity.c',
  'model/report.c',
  'model/stack.c',
  'notices/loads.c',
  'notices/notice.c',
  'suppress/downstream.c',
  'suppress/pasted_names.c',
  'suppress/suppressions.c',
  'suppress/syntax.c',
)
reports_core_library = static_library(
  'reports_core',
  reports_core_sources,
  include_directories: root,
  gnu_symbol_visibility: 'hidden',
  pic: true,
)
reports_core = declare_dependency(
  link_with: reports_core_library,
  include_directories: root,
  dependencies: libm,
)

subdir('render')

# What only the command needs: reading, merging and the renderings.
reports_full_sources = files(
  'gate/changes.c',
  'gate/gate.c',
  'gate/headroom.c',
  'gate/pairing.c',
  'gate/remarks.c',
  'json/node.c',
  'json/read.c',
  'json/read_finding.c',
  'json/read_shared.c',
  'json/syntax.c',
  'merge/merge.c',
  'merge/ranks.c',
  'merge/shared_notes.c',
  'suppress/unused.c',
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
