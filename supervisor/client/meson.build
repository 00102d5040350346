supervisor_sources += files(
  'glob.cpp',
  'http_client.cpp',
  'ignore.cpp',
  'terminal_filter.cpp',
  'text_style.cpp',
)
