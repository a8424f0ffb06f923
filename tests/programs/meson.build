# The programs that the end-to-end tests run, one line each. Keys besides the source:
#   flags  more arguments for nvcc     link  more arguments for the link
# Each becomes NAME and NAME-static, as the trainer does. cuBLAS, cuBLASLt and the driver are
# linked if used.
programs = {
  'scale': {'source': 'scale.cu'},
}

foreach name, program : programs
  is_c = program['source'].endswith('.c')
  object = custom_target(
    name + '.o',
    input: program['source'],
    output: name + '.o',
    depfile: name + '.d',
    command: [program_compile, is_c ? program_c_flags : [], program.get('flags', [])],
  )
  foreach suffix, runtime : program_runtimes
    custom_target(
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
