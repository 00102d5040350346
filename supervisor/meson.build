supervisor_sources = []
foreach part : [
  'api', 'cli', 'client', 'e2b', 'host', 'image', 'keeper', 'log', 'mcp', 'net', 'policy', 'preview', 'serve', 'service',
  'spec', 'store', 'vm', 'web',
]
  subdir(part)
endforeach

# One library serves three programs. Each takes from it, and links to, only what it uses.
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
supervisor = declare_dependency(
  dependencies: supervisor_dependencies,
  link_with: static_library('supervisor', supervisor_sources, dependencies: supervisor_dependencies),
)
