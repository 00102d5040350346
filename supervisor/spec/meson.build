supervisor_sources += files(
  'batch_list.cpp',
  'captured.cpp',
  'config.cpp',
  'csv.cpp',
  'network.cpp',
  'records.cpp',
  'sandbox_spec.cpp',
  'yaml.cpp',
)
