unit_sources += files(
  'boot_files_test.cpp',
  'parcel_test.cpp',
  'recipe_test.cpp',
  'store_test.cpp',
)
