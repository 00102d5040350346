supervisor_sources += files(
  'flush.cpp',
  'journal.cpp',
  'paths.cpp',
  'process.cpp',
  'sha256.cpp',
  'tcp_socket.cpp',
  'unix_socket.cpp',
)
