supervisor_sources += files(
  'sizes.cpp',
  'time.cpp',
)
