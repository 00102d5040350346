#!/bin/bash
# customize.sh TREE
#
# mmdebstrap's last hook: the packages are installed, and /dev, /proc and /sys are mounted in TREE.
set -euo pipefail

tree=$1
cd /tmp
architecture=$(chroot "$tree" dpkg --print-architecture)

kernel_packages_of() { apt-cache depends "$1" | awk '/Depends: linux-(image|modules)-[0-9]/ { print $2 }'; }

# Unpacked rather than installed: the package would bring an initramfs generator, udev and a /boot that nothing reads.
add_kernel() {
  local -x APT_CONFIG=$MMDEBSTRAP_APT_CONFIG
  local flavour=cloud-$architecture image package modules
  echo "sandglass: adding the kernel"
  if grep -qx ID=ubuntu "$tree/usr/lib/os-release"; then flavour=virtual; fi
  image=$(kernel_packages_of "linux-image-$flavour")
  for package in "$image" $(kernel_packages_of "$image"); do
    apt-get -o APT::Sandbox::User=root download "$package"
    dpkg-deb --extract "$package"_*.deb unpacked
    # shellcheck disable=SC2016 # dpkg expands these.
    dpkg-deb --show --showformat '${Package} ${Version}\n' "$package"_*.deb >>packages
  done
  modules=$(find unpacked -type d -path '*/lib/modules/*' -prune)
  mkdir -p kernel "$tree/usr/lib/modules"
  mv unpacked/boot/vmlinuz-* kernel/vmlinuz
  mv "$modules" "$tree/usr/lib/modules/"
  chroot "$tree" depmod "${modules##*/}"
  cp --archive --link "$tree/usr/lib/modules/${modules##*/}" kernel/modules
}

provision() {
  bash builder/gather.sh . "$architecture" "$tree"
  mkdir "$tree/tmp/recipe"
  cp --recursive builder scripts host-certificates.pem "$tree/tmp/recipe/"
  chroot "$tree" bash /tmp/recipe/builder/provision.sh /tmp/recipe
  # Without its settings, mmdebstrap's closing apt-get calls would clean the host's lists in place of the image's.
  find "$tree/tmp" -mindepth 1 -maxdepth 1 ! -name "${MMDEBSTRAP_APT_CONFIG##*/}" -exec rm -rf {} +
  rm -f "$tree/etc/apt/apt.conf.d/99mmdebstrap"
  cat "$tree/etc/sandglass/packages" >>packages
}

add_kernel
provision
