executable('look_up', 'look_up.c', include_directories: root, dependencies: [cuda_headers, libdl])

foreach release : [['driver', '575'], ['driver', '595'], ['runtime']]
  test(
    'nvidias-' + '-'.join(release),
    find_program('releases_test.py'),
    args: [meson.project_build_root(), release],
    suite: 'drivers',
    timeout: 120,
  )
endforeach
