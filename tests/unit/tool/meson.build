if not criterion.found()
  subdir_done()
endif

empty_library = shared_library('empty', 'empty_library.c')
option_spy = shared_library('option_spy', 'option_spy.c')
stack_recorder = shared_library(
  'cuda',
  'stack_recorder.c',
  soversion: '1',
  dependencies: [reports_core, libdl],
)

# The flags for each build of launches.cu, up to the recorder, which gives what they leave open.
launches_builds = {
  'O0': ['-O0', '-Xlinker=--build-id=0x0123abcd'],
  'O3': ['-O3'],
  'fixed': ['-O2', '-Xcompiler=-gdwarf-4,-fno-pie,-no-pie'],
  'static': ['-O3', '-L' + cuda_lib, '-lcudart_static'],
}
launches = []
foreach name, flags : launches_builds
  launches += custom_target(
    'launches-' + name,
    input: 'launches.cu',
    output: 'launches-' + name,
    command: [
      nvcc, nvcc_flags, '-g', '-cudart=none', '--no-device-link', '@INPUT@', '-o', '@OUTPUT@',
      flags, '-L' + meson.current_build_dir(), '-l:libcuda.so.1', '-ldl', '-lpthread', '-lrt',
    ],
    depends: stack_recorder,
    build_by_default: true,
  )
endforeach

test(
  'tool',
  executable(
    'tool_test',
    files(
      'command.c',
      'doctor_test.c',
      'manual_test.c',
      'merge_command_test.c',
      'outputs_test.c',
      'reading_test.c',
      'run_test.c',
      'secrets_test.c',
      'signals_test.c',
      'symbols_test.c',
    ),
    c_args: '-DPACKAGING="@0@/packaging"'.format(meson.project_source_root()),
    dependencies: [tool_library, report_samples, test_scratch, cc.find_library('util')],
  ),
  depends: [firstnan, empty_library, option_spy, launches],
  suite: 'unit',
  timeout: 300,
)
