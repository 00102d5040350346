supervisor_sources += files(
  'head.cpp',
  'links.cpp',
  'passage.cpp',
  'proxy.cpp',
)
