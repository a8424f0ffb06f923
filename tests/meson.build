criterion = dependency('criterion', required: false, disabler: true)

subdir('sim')
subdir('unit')
subdir('programs')
subdir('e2e')
subdir('fuzz')
