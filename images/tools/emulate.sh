#!/bin/bash
# emulate.sh ARCHITECTURE COMMAND...
#
# Runs COMMAND, as root in the builder's namespaces, where programs for ARCHITECTURE can run. QEMU's user-mode
# emulator is registered in a user namespace, which leaves the host as it is.
set -euo pipefail

case $1 in
  arm64) emulator=qemu-aarch64 ;;
  *) emulator=qemu-x86_64 ;;
esac
registration=/usr/lib/binfmt.d/$emulator.conf

fail() {
  echo "$*"
  exit 1
}

is_hosts_root() { grep -q ' 4294967295$' /proc/self/uid_map; }

# Only a process outside a user namespace can give it more than one id. A build needs one /proc of its own in there.
again_in_user_namespace() {
  local child map
  unshare --user bash -c 'until grep -q . /proc/self/gid_map; do sleep 0.01; done; exec "$@"' wait \
    unshare --mount --pid --mount-proc --kill-child bash "$0" "$@" &
  child=$!
  while [[ /proc/$child/ns/user -ef /proc/self/ns/user ]]; do sleep 0.01; done
  for map in uid_map gid_map; do echo "0 0 65536" >"/proc/$child/$map"; done
  wait "$child"
}

echo "sandglass: setting up emulation of $1"
[[ -e $registration ]] || fail "building for $1 needs $emulator; install the Debian package qemu-user-static"
if is_hosts_root; then
  again_in_user_namespace "$@"
else
  mount -t binfmt_misc none /proc/sys/fs/binfmt_misc ||
    fail "this kernel is older than 6.7; as root, register $registration with systemd-binfmt"
  cat "$registration" >/proc/sys/fs/binfmt_misc/register
  exec "${@:2}"
fi
