# The fatbin has a cubin for each generation that this nvcc knows, and PTX for any GPU or driver that
# no cubin fits. PTX stops at sm_90, since later PTX could use instructions that old drivers lack.
known_gpus = run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
scan_targets = ['-gencode=arch=compute_90,code=compute_90']
foreach sm : get_option('gpu_architectures')
  if 'sm_' + sm in known_gpus
    scan_targets += '-gencode=arch=compute_@0@,code=sm_@0@'.format(sm)
    if sm.version_compare('< 90')
      scan_targets += '-gencode=arch=compute_@0@,code=compute_@0@'.format(sm)
    endif
  endif
endforeach

scan_fatbin = custom_target(
  'scan.fatbin',
  input: 'scan.cu',
  output: 'scan.fatbin',
  depfile: 'scan.d',
  command: [
    nvcc, nvcc_flags, scan_targets, '-std=c++17', '--threads=2', '-fatbin',
    '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@',
  ],
)

# Through C source rather than .incbin, so that a changed kernel rebuilds the library.
scan_fatbin_source = custom_target(
  'scan_fatbin.c',
  input: scan_fatbin,
  output: 'scan_fatbin.c',
  capture: true,
  command: [bin2c, '--const', '--type', 'longlong', '--name', 'scan_fatbin', '@INPUT@'],
)
