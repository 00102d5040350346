supervisor_sources += files('routes.cpp')

# It runs at every build, since npm may have brought files, and leaves its output alone if that is the same.
supervisor_sources += custom_target(
  'page assets',
  output: 'assets.cpp',
  command: ['sh', files('embed.sh'), '@OUTPUT@', meson.project_source_root()],
  build_always_stale: true,
)
