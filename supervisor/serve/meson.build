supervisor_sources += files(
  'doctor.cpp',
  'monitoring.cpp',
  'network_server.cpp',
  'serve.cpp',
)
