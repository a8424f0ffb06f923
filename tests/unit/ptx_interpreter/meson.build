# sm_75 has no bf16 or FP8 instructions, so the headers emulate them.
interpreter_builds = {
  'optimised': ['-arch=compute_90'],
  'debug': ['-arch=compute_75', '-G'],
  'fast_math': ['-arch=compute_80', '--use_fast_math', '-lineinfo'],
}

interpreter_ptx = []
foreach name, flags : interpreter_builds
  interpreter_ptx += custom_target(
    name + '.ptx',
    input: 'kernels/kernels.cu',
    output: name + '.ptx',
    depfile: name + '.d',
    command: [
      nvcc, nvcc_flags, flags, '-std=c++17', '-ptx',
      '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@',
    ],
  )
endforeach

interpreter_rig = declare_dependency(
  link_with: static_library(
    'interpreter_rig',
    'rig.c',
    c_args: '-DPTX_FOLDER="@0@"'.format(meson.current_build_dir()),
    dependencies: sim_ptx,
  ),
  dependencies: sim_ptx,
)

test(
  'ptx_interpreter',
  executable(
    'ptx_interpreter_test',
    'compiled_test.c',
    'faults_test.c',
    'float_test.c',
    'integer_test.c',
    'machine_test.c',
    'numerics_test.c',
    'plant_test.c',
    'reference.c',
    'snippet.c',
    dependencies: [interpreter_rig, criterion],
  ),
  depends: interpreter_ptx,
  suite: 'unit',
  timeout: 120,
)

benchmark(
  'ptx_interpreter',
  executable('ptx_interpreter_benchmark', 'benchmark.c', dependencies: interpreter_rig),
  depends: interpreter_ptx,
  timeout: 120,
)
