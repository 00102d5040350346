supervisor_sources += files(
  'activation.cpp',
  'http.cpp',
  'http_connection.cpp',
  'http_exchange.cpp',
  'http_target.cpp',
)
