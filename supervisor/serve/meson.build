supervisor_sources += files(
  'doctor.cpp',
  'network_server.cpp',
  'serve.cpp',
)
