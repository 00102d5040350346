supervisor_sources += files(
  'paths.cpp',
  'process.cpp',
  'sha256.cpp',
  'tcp_socket.cpp',
  'unix_socket.cpp',
)
