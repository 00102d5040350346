supervisor_sources += files(
  'command_tools.cpp',
  'excerpt.cpp',
  'file_tools.cpp',
  'host_folder.cpp',
  'sandbox_tools.cpp',
  'server.cpp',
  'tools.cpp',
)
