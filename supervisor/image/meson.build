supervisor_sources += files(
  'builder.cpp',
  'initramfs.cpp',
  'kernel.cpp',
  'layout.cpp',
  'recipe.cpp',
  'root.cpp',
  'scratch.cpp',
  'store.cpp',
)
