supervisor_dependencies = [
  common,
  cpp.find_library('csv'),
  dependency('cpp-httplib'),
  dependency('libcap'),
  dependency('libcrypto'),
  dependency('libcurl'),
  dependency('libseccomp'),
  dependency('libssl'),
  dependency('libzstd'),
  dependency('sqlite3'),
  dependency('yaml-cpp'),
  dependency('zlib'),
]

# The files of these parts are compiled a dozen at a time, which is three times as fast. So a private name must be
# unique within its folder.
joined_parts = ['api', 'cli', 'e2b', 'keeper', 'mcp', 'policy', 'preview', 'service', 'vm']
# Each program takes from the libraries only the objects that it uses, and so loads only the libraries that they need.
separate_parts = ['client', 'host', 'http', 'image', 'log', 'net', 'serve', 'spec', 'store', 'web']

supervisor_libraries = []
foreach part : joined_parts + separate_parts
  supervisor_sources = []
  subdir(part)
  supervisor_libraries += static_library(
    part,
    supervisor_sources,
    dependencies: supervisor_dependencies,
    override_options: part in joined_parts ? joined : [],
  )
endforeach
supervisor = declare_dependency(dependencies: supervisor_dependencies, link_with: supervisor_libraries)
