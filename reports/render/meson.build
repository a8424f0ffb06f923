render_sources = files(
  'coverage_outline.c',
  'excerpt.c',
  'finding_outline.c',
  'junit.c',
  'layout.c',
  'markdown.c',
  'markup.c',
  'outline.c',
  'places.c',
  'plain_text.c',
  'run_outline.c',
  'summary.c',
)
