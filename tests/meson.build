criterion = dependency('criterion', required: false, disabler: true)
has_curand = cc.has_header('curand.h', dependencies: cuda_headers)

subdir('sim')
subdir('tools')
subdir('unit')
subdir('programs')
subdir('e2e')
subdir('fuzz')
