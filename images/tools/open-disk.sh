#!/bin/bash
# open-disk.sh ARCHITECTURE
#
# Runs as root in a VM, in a folder that has a Packer build's `disk`. It mounts the system on it at tree/, and copies its
# newest kernel to kernel/.
set -euo pipefail
shopt -s nullglob

fail() {
  echo "$*"
  exit 1
}

# Some distributions keep /boot on a partition of its own.
mount_partitions() {
  local loop device
  modprobe loop
  loop=$(losetup --find --show --partscan disk)
  mkdir boot part
  for device in "$loop"p* "$loop"; do
    mount "$device" part 2>/dev/null || continue
    if [[ -d part/etc ]]; then
      mount --bind part tree
    elif compgen -G 'part/vmlinuz-*' >/dev/null; then
      mount --bind part boot
    fi
    umount part
  done
}

copy_kernel() {
  local newest
  mountpoint --quiet boot && cp --archive boot/. tree/boot/
  newest=$(find tree/boot -maxdepth 1 -type f -name 'vmlinuz-*' | sort --version-sort | tail -n 1)
  [[ -n $newest ]] || fail "it has no kernel in /boot"
  mkdir kernel
  cp "$newest" kernel/vmlinuz
  cp --recursive "tree/usr/lib/modules/${newest##*/vmlinuz-}" kernel/modules
}

mount_partitions
mountpoint --quiet tree || fail "no partition holds a Linux system"
[[ -f tree/etc/sandglass/systemd ]] || fail "it was not provisioned for Sandglass; make it with packer/build"
built_for=$(<tree/etc/sandglass/systemd)
[[ $built_for == "$1" ]] || fail "it is for $built_for; say so with --arch"
copy_kernel
# The root is the only filesystem that a sandbox has, and it is mounted before systemd starts.
rm -f tree/etc/fstab
: >tree/etc/fstab
