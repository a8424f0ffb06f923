subdir('images')
subdir('ptx')

# Everything but the hooks, so that tests can link it without intercepting anything.
inject_core = static_library(
  'inject_core',
  files(
    'check/check.c',
    'check/contexts.c',
    'check/lanes.c',
    'check/pending.c',
    'check/results.c',
    'check/scan_plan.c',
    'check/settle.c',
    'check/streams.c',
    'journal/call_sites.c',
    'journal/journal.c',
    'journal/report_file.c',
    'observe/lifetimes.c',
    'observe/work.c',
    'op.c',
    'program/allocations.c',
    'program/element_types.c',
    'program/inferred.c',
    'program/kernels.c',
    'program/signature.c',
    'session.c',
    'system/call_stack.c',
    'system/driver.c',
    'system/loader.c',
  ),
  scan_fatbin_source,
  c_args: '-DHASH_NONFATAL_OOM=1', # or uthash would end the program
  dependencies: [reports_core, cuda_headers, threads, libdl, cc.find_library('iberty')],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

libfirstnan = shared_library(
  'firstnan',
  files(
    'hooks/contexts.c',
    'hooks/copies.c',
    'hooks/cublas.c',
    'hooks/cublaslt.c',
    'hooks/data_types.c',
    'hooks/dlsym.c',
    'hooks/fills.c',
    'hooks/gemm.c',
    'hooks/hook.c',
    'hooks/launches.c',
    'hooks/memory.c',
    'hooks/modules.c',
    'hooks/proc_address.c',
    'hooks/waits.c',
  ),
  c_args: '-Wno-missing-field-initializers',
  dependencies: [reports_core, cuda_headers],
  link_with: inject_core,
  # It exports its hooks alone, and its own references to them mean its own.
  link_args: [
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
    '-Wl,-Bsymbolic-functions',
    '-Wl,-z,nodelete',
  ],
  link_depends: 'exports.map',
  gnu_symbol_visibility: 'hidden',
)
