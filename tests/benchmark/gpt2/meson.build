# bf16 has instructions of its own from compute_80 on, and more from compute_90. The compute_75 of
# the other programs would emulate them, and make kernels unlike any trainer's.
gpt2_objects = [
  custom_target(
    'model.cu.o',
    input: 'model.cu',
    output: 'model.cu.o',
    depfile: 'model.cu.d',
    command: [
      nvcc, nvcc_flags, '-g', '-O3', '--use_fast_math', '-std=c++17',
      '-gencode=arch=compute_80,code=[compute_80,sm_80]',
      '-gencode=arch=compute_90,code=[compute_90,sm_90]',
      '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@',
    ],
  ),
  benchmark_objects['gpt2/gemm.c'],
  benchmark_objects['per_tensor_check.cu'],
]
gpt2_link = [program_link, '-lcublasLt', '-cudart=shared', '--no-device-link']

custom_target(
  'gradients_test',
  input: [gpt2_objects, benchmark_objects['gpt2/gradients_test.c']],
  output: 'gradients_test',
  command: gpt2_link,
  build_by_default: true,
)
