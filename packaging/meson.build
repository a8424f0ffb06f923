datadir = get_option('datadir')

install_man(
  configure_file(
    input: 'firstnan.1.in',
    output: 'firstnan.1',
    configuration: {'version': meson.project_version()},
  ),
)
install_data('completion.bash', rename: 'firstnan', install_dir: datadir / 'bash-completion/completions')
install_data('completion.zsh', rename: '_firstnan', install_dir: datadir / 'zsh/site-functions')
install_data('../reports/json/report.schema.json', install_dir: datadir / 'firstnan')
install_data(
  '../README.md',
  '../CHANGELOG.md',
  '../CONTRIBUTING.md',
  '../THIRD-PARTY-NOTICES.md',
  install_dir: datadir / 'doc/firstnan',
)
install_subdir('../docs', install_dir: datadir / 'doc/firstnan')
install_headers('../include/firstnan.h')

# The file finds its prefix from where it lies, so that an installation can be moved.
pkgconfig_dir = datadir / 'pkgconfig'
relative_prefix = '${pcfiledir}'
foreach _ : pkgconfig_dir.split('/')
  relative_prefix += '/..'
endforeach
configure_file(
  input: 'firstnan.pc.in',
  output: 'firstnan.pc',
  configuration: {
    'prefix': pkgconfig_dir.startswith('/') ? get_option('prefix') : relative_prefix,
    'includedir': '${prefix}' / get_option('includedir'),
    'library_dir': '${prefix}' / library_dir,
    'version': meson.project_version(),
  },
  install_dir: pkgconfig_dir,
)
