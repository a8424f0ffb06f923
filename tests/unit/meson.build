subdir('reports')
subdir('tool')
subdir('inject')
