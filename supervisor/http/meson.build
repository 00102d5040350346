supervisor_sources += files(
  'http.cpp',
  'http_connection.cpp',
  'http_exchange.cpp',
  'http_target.cpp',
)
