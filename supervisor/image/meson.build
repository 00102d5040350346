supervisor_sources += files(
  'builder.cpp',
  'container_source.cpp',
  'garbage.cpp',
  'initramfs.cpp',
  'kernel.cpp',
  'layout.cpp',
  'lifecycle.cpp',
  'parcel.cpp',
  'recipe.cpp',
  'root.cpp',
  'scratch.cpp',
  'store.cpp',
)
