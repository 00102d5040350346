supervisor_sources = files(
  'host/paths.cpp',
  'host/process.cpp',
  'host/sha256.cpp',
  'host/unix_socket.cpp',
  'spec/yaml.cpp',
)
subdir('api')
subdir('client')
subdir('image')

supervisor_dependencies = [
  common,
  dependency('cpp-httplib'),
  dependency('libarchive'),
  dependency('libcrypto'),
  dependency('libzstd'),
  dependency('yaml-cpp'),
]
supervisor = declare_dependency(
  dependencies: supervisor_dependencies,
  link_with: static_library('supervisor', supervisor_sources, dependencies: supervisor_dependencies),
)
