# NVIDIA's installers keep CUPTI apart from the rest of the toolkit.
cupti_include = cuda_bin / '../extras/CUPTI/include'
cupti_headers = declare_dependency(
  compile_args: import('fs').is_dir(cupti_include) ? ['-isystem', cupti_include] : [],
  dependencies: cuda_headers,
)
has_cupti = cc.has_header('cupti_activity.h', dependencies: cupti_headers)
if not has_cupti
  warning('The toolkit has no CUPTI, so --audit will only say so.')
endif

inject_audit_sources = files('audit.c', 'ledger.c', has_cupti ? 'cupti.c' : 'no_cupti.c')
