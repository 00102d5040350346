# This is also linked into the static agent, so each program brings its own libarchive, libcap and libseccomp.
common_sources = files(
  'archive/file_maker.cpp',
  'archive/tar_writer.cpp',
  'archive/unpack.cpp',
  'archive/walk.cpp',
  'base/byte_queue.cpp',
  'base/clock.cpp',
  'base/error.cpp',
  'base/fd.cpp',
  'base/files.cpp',
  'base/fmt.cpp',
  'base/loop.cpp',
  'base/text.cpp',
  'base/units.cpp',
  'confine/syscall_filter.cpp',
  'net/relay.cpp',
  'net/sockets.cpp',
  'wire/connection.cpp',
  'wire/frame.cpp',
  'wire/link.cpp',
  'wire/mailbox.cpp',
  'wire/schema.cpp',
  'wire/tools.cpp',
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
