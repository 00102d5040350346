# Everything here is also linked into the static agent, so each dependency is an archive or only headers.
common_sources = files(
  'base/clock.cpp',
  'base/error.cpp',
  'base/fd.cpp',
  'base/files.cpp',
  'base/fmt.cpp',
  'base/text.cpp',
  'base/units.cpp',
  'wire/schema.cpp',
)
subdir('mask')

common_dependencies = [
  dependency('threads'),
  dependency('fmt').partial_dependency(includes: true),
  dependency('nlohmann_json'),
]
common = declare_dependency(
  include_directories: root_include,
  dependencies: common_dependencies,
  link_with: static_library(
    'common',
    common_sources + mask_sources,
    include_directories: root_include,
    dependencies: common_dependencies,
  ),
)
