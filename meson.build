project(
  'sandglass',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0',
  default_options: [
    'b_pie=true',
    'b_staticpic=false',
    'cpp_std=c++20',
    'debug=false',
    'optimization=2',
    'warning_level=2',
    'werror=true',
  ],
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
joined = ['unity=on', 'unity_size=12']

# libarchive's tar code needs no other library. Its shared form loads a dozen, which would slow every command's start.
library_dirs = meson.get_external_property('library_dirs', [])
tar_only = cpp.find_library('archive', static: true, dirs: library_dirs)

subdir('common')
subdir('agent')

# The programs are built and installed side by side, which is how they find one another.
programs_dir = get_option('libexecdir') / 'sandglass'
installed = {'install': true, 'install_dir': programs_dir}
executable(
  'sandglass-agent',
  agent_sources,
  dependencies: agent_dependencies,
  link_args: ['-static', '-s'],
  override_options: joined,
  pie: false,
  kwargs: installed,
)

# scripts/build-agent makes the agent alone, for guests of another architecture.
if meson.is_cross_build()
  subdir_done()
endif

libarchive = dependency('libarchive')
subdir('supervisor')
subdir('supervisor/manual')
subdir('tests')
cli = executable(
  'sandglass',
  'supervisor/cli/main.cpp',
  manual_sources,
  dependencies: [supervisor, tar_only, dependency('zlib')],
  override_options: joined,
  kwargs: installed,
)
executable('sandglass-keeper', 'supervisor/keeper/main.cpp', dependencies: supervisor, kwargs: installed)
server = executable(
  'sandglass-supervisor',
  'supervisor/serve/main.cpp',
  dependencies: [supervisor, libarchive],
  kwargs: installed,
)
subdir('deploy')
