test(
  'install',
  find_program('install_test.sh'),
  args: [meson.project_build_root(), nvcc.full_path()],
  suite: 'install',
  is_parallel: false, # its build uses every core
  timeout: 900,
)

test('toolkit-choice', find_program('toolkit_choice_test.sh'), args: sim_dir, suite: 'install')
