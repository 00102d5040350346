supervisor_sources += files(
  'builder.cpp',
  'initramfs.cpp',
  'kernel.cpp',
  'recipe.cpp',
  'root.cpp',
  'scratch.cpp',
  'store.cpp',
)
