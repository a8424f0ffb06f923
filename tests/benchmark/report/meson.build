executable('large_report', 'large_report.c', dependencies: render_scenes)
