supervisor_sources += files(
  'files.cpp',
  'host_cpu.cpp',
  'machine.cpp',
  'monitor.cpp',
  'qemu.cpp',
  'storage.cpp',
)
