# Plug-in N uses copy N of one library. The first two copies have symbol versions, as cuBLAS 12 and
# 13 do. The fifth is linked into its plug-in. Odd plug-ins have read-only tables of imports.
foreach copy : [1, 2, 3, 4, 5]
  number = '-DCOPY=@0@'.format(copy)
  copy_library = build_target(
    'copy@0@'.format(copy),
    'library.c',
    target_type: copy == 5 ? 'static_library' : 'shared_library',
    c_args: number,
    link_args: copy <= 2 ? ['-Wl,--default-symver'] : [],
  )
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
executable('host', 'host.c', include_directories: root, dependencies: libdl)
