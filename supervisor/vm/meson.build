supervisor_sources += files(
  'changed_memory.cpp',
  'disk_chain.cpp',
  'files.cpp',
  'host_cpu.cpp',
  'machine.cpp',
  'monitor.cpp',
  'qemu.cpp',
  'storage.cpp',
)
