libdw = dependency('libdw')
demangler = cc.find_library('iberty', has_headers: 'libiberty/demangle.h')

# All of the command but main(), so that tests can link it.
tool_sources = files(
  'arguments.c',
  'child.c',
  'descendants.c',
  'doctor/doctor.c',
  'doctor/machine.c',
  'doctor/print.c',
  'doctor/program.c',
  'doctor/runner.c',
  'doctor/trials.c',
  'escapes.c',
  'first_screen.c',
  'gate.c',
  'inputs.c',
  'interim.c',
  'merge.c',
  'messages.c',
  'outputs.c',
  'parts.c',
  'preload.c',
  'report.c',
  'run.c',
  'run_options.c',
  'run_outputs.c',
  'symbols/module.c',
  'symbols/resolve.c',
  'symbols/source_frames.c',
  'symbols/spans.c',
  'symbols/tail_calls.c',
  'symbols/trim.c',
  'trace_file.c',
  'witness.c',
)
tool_library = declare_dependency(
  link_with: static_library(
    'tool',
    tool_sources,
    dependencies: [reports_full, libdw, demangler, threads],
  ),
  dependencies: reports_full,
)

firstnan = executable('firstnan', 'main.c', dependencies: tool_library, install: true)

if nvcc.found()
  subdir('doctor')
endif
