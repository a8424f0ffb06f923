# Plug-in N uses copy N of one library. The first two copies have symbol versions, as cuBLAS 12 and
# 13 do. The fifth is linked into its plug-in. Odd plug-ins have read-only tables of imports.
copy_libraries = []
foreach copy : [1, 2, 3, 4, 5]
  number = '-DCOPY=@0@'.format(copy)
  copy_library = build_target(
    'copy@0@'.format(copy),
    'library.c',
    target_type: copy == 5 ? 'static_library' : 'shared_library',
    c_args: number,
    link_args: copy <= 2 ? ['-Wl,--default-symver'] : [],
  )
  copy_libraries += copy_library
  shared_module(
    'caller@0@'.format(copy),
    'caller.c',
    name_prefix: '',
    link_with: copy_library,
    link_args: copy.is_odd() ? ['-Wl,-z,relro,-z,now'] : [],
    dependencies: libdl,
    override_options: 'optimization=2',
  )
endforeach

# The sixth and the seventh bring copies 3 and 4 for a helper library, which names no copy itself.
foreach plugin, copy : {'6': 3, '7': 4}
  shared_module(
    'caller' + plugin,
    'bringer.c',
    name_prefix: '',
    link_with: [
      shared_library('helper' + plugin, 'caller.c', dependencies: libdl, override_options: 'b_lundef=false'),
      copy_libraries[copy - 1],
    ],
  )
endforeach
executable('host', 'host.c', include_directories: root, dependencies: [libdl, threads])
