supervisor_sources += files(
  'commands.cpp',
  'keeper_channel.cpp',
  'keeper_process.cpp',
  'live_sandbox.cpp',
  'machines.cpp',
  'minder.cpp',
  'outputs.cpp',
  'sandboxes.cpp',
)
