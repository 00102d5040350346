supervisor_sources += files(
  'glob.cpp',
  'http_client.cpp',
  'ignore.cpp',
  'remote.cpp',
  'terminal_filter.cpp',
  'text_style.cpp',
  'tls.cpp',
)
