supervisor_sources += files(
  'reader.cpp',
  'usage_log.cpp',
  'writer.cpp',
)
