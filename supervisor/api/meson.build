supervisor_sources += files(
  'command_routes.cpp',
  'file_routes.cpp',
  'host_routes.cpp',
  'http.cpp',
  'http_connection.cpp',
  'http_exchange.cpp',
  'http_target.cpp',
  'network_routes.cpp',
  'output_routes.cpp',
  'routes.cpp',
  'sandbox_routes.cpp',
)
