# The PTX interpreter. ptx.c says how its folders fit together.

# Guest memory is read at any type. The maths flags only allow vectorising; no result changes.
sim_ptx_args = ['-fno-strict-aliasing', '-ffp-contract=off', '-fno-math-errno', '-fno-trapping-math']
# gcc 12 mistakes the address of a function with target_clones for that of a local variable.
sim_ptx_args += cc.get_supported_arguments('-Wno-dangling-pointer')

sim_ptx_library = static_library(
  'sim_ptx',
  'base/arena.c',
  'base/failure.c',
  'base/lookup.c',
  'base/types.c',
  'decode/builder.c',
  'decode/modifiers.c',
  'decode/operands.c',
  'decode/special.c',
  'instructions/atomic.c',
  'instructions/bits.c',
  'instructions/collective.c',
  'instructions/compare.c',
  'instructions/control.c',
  'instructions/convert.c',
  'instructions/float.c',
  'instructions/integer.c',
  'instructions/move.c',
  'instructions/opcodes.c',
  'instructions/printf.c',
  'instructions/system_calls.c',
  'instructions/transfer.c',
  'instructions/video.c',
  'lower/body.c',
  'lower/graph.c',
  'lower/lower.c',
  'lower/registers.c',
  'machine/access.c',
  'machine/frame.c',
  'machine/heap.c',
  'machine/machine.c',
  'machine/plant.c',
  'module/initializer.c',
  'module/layout.c',
  'module/module.c',
  'ptx.c',
  'run/grid.c',
  'run/sync.c',
  'run/warp.c',
  'syntax/declaration.c',
  'syntax/lexer.c',
  'syntax/literal.c',
  'syntax/statement.c',
  include_directories: root,
  dependencies: [libm, threads],
  c_args: sim_ptx_args,
  override_options: ['optimization=3'],
  gnu_symbol_visibility: 'hidden',
  pic: true,
)

sim_ptx = declare_dependency(
  link_with: sim_ptx_library,
  include_directories: root,
  dependencies: [libm, threads],
)
