supervisor_sources += files(
  'paths.cpp',
  'process.cpp',
  'sha256.cpp',
  'unix_socket.cpp',
)
