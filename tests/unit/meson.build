unit_sources = files(
  'main.cpp',
  'units_test.cpp',
)

subdir('api')
subdir('archive')
subdir('cli')
subdir('http')
subdir('image')
subdir('keeper')
subdir('log')
subdir('mask')
subdir('net')
subdir('policy')
subdir('spec')
subdir('store')
subdir('wire')

# The tests' own code needs no speed, and doctest's macros take long to optimise.
unit_tests = executable(
  'unit-tests',
  unit_sources,
  dependencies: [supervisor, libarchive],
  cpp_args: '-O0',
  override_options: joined,
  build_by_default: false,
)
