subdir('example')
