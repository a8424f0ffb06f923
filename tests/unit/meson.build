subdir('reports')
subdir('tool')
subdir('inject')
subdir('simulator')
