# The kernel is built as a portable program's are: a cubin for each generation, from PTX for the
# oldest. So it runs even where the driver is too old for this toolkit's PTX.
oldest_gpu = 90
portable_code = []
foreach sm : get_option('gpu_architectures')
  if 'sm_' + sm in known_gpus
    oldest_gpu = sm.to_int() < oldest_gpu ? sm.to_int() : oldest_gpu
    portable_code += 'sm_' + sm
  endif
endforeach
portable_code += 'compute_@0@'.format(oldest_gpu)
portable_compile = [
  nvcc, nvcc_flags, '-gencode=arch=compute_@0@,code=[@1@]'.format(oldest_gpu, ','.join(portable_code)),
  '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@',
]

checkup_fatbin = custom_target(
  input: 'checkup/runtime.cu',
  output: 'checkup.fatbin',
  depfile: 'checkup.d',
  command: [portable_compile, '-fatbin'],
)
checkup_fatbin_source = custom_target(
  input: checkup_fatbin,
  output: 'checkup_fatbin.c',
  capture: true,
  command: [bin2c, '--const', '--type', 'longlong', '--name', 'checkup_fatbin', '@INPUT@'],
)
checkup_parts = [
  custom_target(
    input: 'checkup/runtime.cu',
    output: 'runtime.o',
    depfile: 'runtime.d',
    command: [portable_compile, '-c'],
  ),
  static_library(
    'checkup',
    ['checkup/driver.c', 'checkup/main.c', checkup_fatbin_source],
    include_directories: root,
    dependencies: cuda_headers,
    override_options: ['b_sanitize=none', 'b_coverage=false', 'b_lto=false'], # nvcc links it
  ),
]
checkup_link = [nvcc, '--no-device-link', '@INPUT@', '-o', '@OUTPUT@', '-ldl']
checkup = custom_target(
  input: checkup_parts,
  output: 'firstnan-checkup',
  command: [checkup_link, '-cudart=static'],
  install: true,
  install_dir: library_dir,
)
