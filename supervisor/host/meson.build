supervisor_sources += files(
  'compression.cpp',
  'flush.cpp',
  'journal.cpp',
  'paths.cpp',
  'process.cpp',
  'sha256.cpp',
  'tcp_socket.cpp',
  'unix_socket.cpp',
)
