# The programs that the end-to-end tests run, one line each. Keys besides the source:
#   flags  more arguments for nvcc     link  more arguments for the link
# Each is compiled once and linked twice: NAME with the shared runtime, which the simulator can
# replace, and NAME-static with nvcc's default. cuBLAS, cuBLASLt and the driver are linked if used.
programs = {
  'scale': {'source': 'scale.cu'},
}

# The simulator runs the PTX. The cubins serve drivers that are too old for this toolkit's PTX.
program_compile = [
  nvcc, nvcc_flags, '-g', '-O2', '-gencode=arch=compute_75,code=[compute_75,sm_75,sm_80,sm_90]',
  '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@',
]
# A RUNPATH, unlike an old-style RPATH, lets LD_LIBRARY_PATH put the simulator first.
program_link = [
  nvcc, '-Xlinker=--as-needed,--enable-new-dtags,-rpath,' + cuda_lib,
  '@INPUT@', '-o', '@OUTPUT@', '-lcublas',
]
program_runtimes = {'': 'shared', '-static': 'static'}

test_programs = []
foreach name, program : programs
  is_c = program['source'].endswith('.c')
  object = custom_target(
    name + '.o',
    input: program['source'],
    output: name + '.o',
    depfile: name + '.d',
    command: [
      program_compile,
      is_c ? ['-D_GNU_SOURCE', '-Xcompiler=-std=c11'] : [],
      program.get('flags', []),
    ],
  )
  foreach suffix, runtime : program_runtimes
    test_programs += custom_target(
      name + suffix,
      input: object,
      output: name + suffix,
      command: [
        program_link, '-cudart=' + runtime, '-lcublasLt', '-lcuda',
        is_c ? ['--no-device-link'] : [], # which would pull in the runtime
        program.get('link', []),
      ],
      build_by_default: true,
    )
  endforeach
endforeach
