# The doctor's program with the shared runtime, which the simulator can replace.
custom_target(
  input: checkup_parts,
  output: 'checkup-shared',
  command: [checkup_link, '-cudart=shared', '-Xlinker=--enable-new-dtags,-rpath,' + cuda_lib],
  build_by_default: true,
)

assumptions_fatbin = custom_target(
  input: 'assumptions/kernels.cu',
  output: 'assumptions.fatbin',
  depfile: 'assumptions.d',
  command: [portable_compile, '-fatbin'],
)
assumptions = executable(
  'test-assumptions',
  files(
    'assumptions/blocks.c',
    'assumptions/captures.c',
    'assumptions/code.c',
    'assumptions/contexts.c',
    'assumptions/graphs.c',
    'assumptions/main.c',
    'assumptions/support.c',
  ),
  custom_target(
    input: assumptions_fatbin,
    output: 'assumptions_fatbin.c',
    capture: true,
    command: [bin2c, '--const', '--type', 'longlong', '--name', 'assumptions_fatbin', '@INPUT@'],
  ),
  include_directories: root,
  # The stub gives no run path, so the program finds the machine's own driver.
  link_args: ['-L' + cuda_lib / 'stubs', '-lcuda'],
  dependencies: [cuda_headers, threads],
)

wayward_driver = shared_module('wayward_driver', 'wayward_driver.c', dependencies: cuda_headers)
test(
  'assumptions',
  find_program('assumptions_test.sh'),
  args: [assumptions, sim_dir, wayward_driver],
  suite: 'e2e',
  timeout: 120,
)
