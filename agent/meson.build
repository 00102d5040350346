agent_sources = files(
  'agent.cpp',
  'boot/identity.cpp',
  'boot/init.cpp',
  'boot/port.cpp',
  'bundle/collect.cpp',
  'bundle/patterns.cpp',
  'confine/accounts.cpp',
  'confine/confinement.cpp',
  'confine/workspace.cpp',
  'exec/cgroups.cpp',
  'exec/command.cpp',
  'exec/environment.cpp',
  'exec/input.cpp',
  'exec/launch.cpp',
  'exec/output.cpp',
  'exec/spawn.cpp',
  'files/describe.cpp',
  'files/handover.cpp',
  'files/operations.cpp',
  'files/tool.cpp',
  'files/watch.cpp',
  'heartbeat/kernel_counter.cpp',
  'heartbeat/usage.cpp',
  'main.cpp',
  'net/inbound.cpp',
  'net/lookups.cpp',
  'net/netlink.cpp',
  'net/outbound.cpp',
  'net/rules.cpp',
  'net/setup.cpp',
  'net/syn_queue.cpp',
)

agent_dependencies = [common, tar_only]
foreach library : ['cap', 'seccomp']
  agent_dependencies += cpp.find_library(library, static: true)
endforeach
