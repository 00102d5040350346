unit_sources = files(
  'main.cpp',
  'units_test.cpp',
)

subdir('api')
subdir('cli')
subdir('http')
subdir('image')
subdir('mask')

# The tests' own code needs no speed, and doctest's macros take long to optimise.
executable('unit-tests', unit_sources, dependencies: [supervisor, libarchive], cpp_args: '-O0', build_by_default: false)
