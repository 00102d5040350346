supervisor_sources += files(
  'batch_list.cpp',
  'captured.cpp',
  'config.cpp',
  'containers.cpp',
  'csv.cpp',
  'network.cpp',
  'records.cpp',
  'repository.cpp',
  'sandbox_spec.cpp',
  'yaml.cpp',
)
