supervisor_sources += files(
  'address.cpp',
  'host_pattern.cpp',
)
