supervisor_sources += files(
  'cgroup.cpp',
  'changed_memory.cpp',
  'disk_chain.cpp',
  'files.cpp',
  'host_cpu.cpp',
  'jail.cpp',
  'machine.cpp',
  'monitor.cpp',
  'qemu.cpp',
  'storage.cpp',
)
