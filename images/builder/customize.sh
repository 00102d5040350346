#!/bin/bash
# customize.sh TREE
#
# mmdebstrap's last hook: the packages are installed, and /dev, /proc and /sys are mounted in TREE.
set -euo pipefail
shopt -s nullglob

tree=$1
cd /tmp

# Unpacked rather than installed: the package would bring an initramfs generator, udev and a /boot that nothing reads.
add_kernel() {
  local -x APT_CONFIG=$MMDEBSTRAP_APT_CONFIG
  local architecture package modules
  echo "sandglass: adding the kernel"
  architecture=$(chroot "$tree" dpkg --print-architecture)
  package=$(apt-cache depends "linux-image-cloud-$architecture" | awk '/Depends: linux-image-/ { print $2 }')
  apt-get -o APT::Sandbox::User=root download "$package"
  dpkg-deb --extract "$package"_*.deb unpacked
  modules=$(find unpacked -type d -path '*/lib/modules/*' -prune)
  mkdir -p kernel "$tree/usr/lib/modules"
  mv unpacked/boot/vmlinuz-* kernel/vmlinuz
  mv "$modules" "$tree/usr/lib/modules/"
  chroot "$tree" depmod "${modules##*/}"
  cp --archive --link "$tree/usr/lib/modules/${modules##*/}" kernel/modules
  # shellcheck disable=SC2016 # dpkg expands these.
  dpkg-deb --show --showformat '${Package} ${Version}\n' "$package"_*.deb >packages
}

run_scripts() {
  local script
  for script in scripts/*; do
    echo "sandglass: running ${script#*-}"
    install "$script" "$tree/tmp/${script#*-}"
    chroot "$tree" bash -eo pipefail "/tmp/${script#*-}" </dev/null || {
      echo "${script#*-} exited with status $?"
      return 1
    }
  done
}

list_packages() {
  # shellcheck disable=SC2016 # dpkg expands these.
  chroot "$tree" dpkg-query --show --showformat '${db:Status-Status} ${binary:Package} ${Version}\n' |
    sed -n 's/^installed //p' >>packages
}

# Nothing may tell of the build host, or give every sandbox the same identity.
forget_host() {
  chroot "$tree" bash -e <<'END'
rm -f /etc/ssh/ssh_host_* /etc/apt/apt.conf.d/99mmdebstrap /etc/resolv.conf /etc/hostname
sed -i -E 's#://[^/ ]*@#://#' /etc/apt/sources.list
: >/etc/resolv.conf
: >/etc/machine-id
echo sandglass >/etc/hostname
[ -e /etc/hosts ] || printf '127.0.0.1 localhost\n::1 localhost ip6-localhost ip6-loopback\n' >/etc/hosts
END
}

add_kernel
run_scripts
echo "sandglass: cleaning up"
list_packages
forget_host
