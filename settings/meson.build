settings_sources = files(
  'dump_request.c',
  'settings.c',
)
