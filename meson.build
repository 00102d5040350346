project(
  'sandglass',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'optimization=2', 'debug=false', 'warning_level=2', 'werror=true'],
)

cpp = meson.get_compiler('cpp')
add_project_arguments(
  '-DSANDGLASS_VERSION="@0@"'.format(meson.project_version()),
  '-Wshadow',
  '-Wno-missing-field-initializers',
  '-fstack-protector-strong',
  '-ffunction-sections',
  '-fdata-sections',
  language: 'cpp',
)
add_project_link_arguments('-Wl,--gc-sections', language: 'cpp')
root_include = include_directories('.')

subdir('common')
subdir('supervisor')
subdir('tests')
