supervisor_sources += files(
  'captured.cpp',
  'config.cpp',
  'network.cpp',
  'records.cpp',
  'sandbox_spec.cpp',
  'yaml.cpp',
)
