supervisor_sources += files(
  'arrival.cpp',
  'boot_clean.cpp',
  'bundle.cpp',
  'cache.cpp',
  'chore.cpp',
  'command.cpp',
  'commands.cpp',
  'commission.cpp',
  'director.cpp',
  'guest.cpp',
  'guest_process.cpp',
  'hand_in.cpp',
  'hard_deadline.cpp',
  'output_buffer.cpp',
  'privileges.cpp',
  'redactor.cpp',
  'sandbox.cpp',
  'saver.cpp',
  'serve_sandbox.cpp',
  'session.cpp',
  'spare.cpp',
  'status_file.cpp',
  'variables.cpp',
  'warm_up.cpp',
)

# A guest's script NAME is a string literal in "NAME.inc".
embed = generator(find_program('../../scripts/embed'), output: '@PLAINNAME@.inc', arguments: '@INPUT@', capture: true)
supervisor_sources += embed.process('cache.sh', 'clone.sh')
