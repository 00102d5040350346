supervisor_sources += files(
  'doctor.cpp',
  'serve.cpp',
)
