checkup = executable(
  'firstnan-checkup',
  'checkup.c',
  include_directories: root,
  dependencies: [cuda_headers, libdl],
  install: true,
  install_dir: library_dir,
)
