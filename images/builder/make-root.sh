#!/bin/bash
# make-root.sh FOLDER RELEASE ARCHITECTURE [PACKAGE...]
#
# Runs as root in mount and PID namespaces of its own. FOLDER holds builder/ and the recipe's scripts/, and receives:
#   root       the ext4 filesystem
#   kernel/    vmlinuz, and modules/ as depmod has indexed it
#   packages   a name and a version on each line
# An output line that starts with "sandglass: " says what is being done, and is shown to the user.
set -euo pipefail
umask 022

folder=$1 release=$2 architecture=$3
packages=("${@:4}")

# The host's mirrors of the Debian archive, for the recipe's release. With none, mmdebstrap uses its default.
host_mirrors() {
  # shellcheck disable=SC2016 # apt expands these.
  apt-get indextargets --format '$(REPO_URI) $(CODENAME)' 'Origin: Debian' 'Identifier: Packages' 'Component: main' |
    sed -nE "s/^(\S+) [a-z]+(-updates|-security)?\$/deb \1 $release\2 main/p" | sort -u
}

# How the host reaches its mirrors. The file is taken out of the image again by customize.sh.
host_apt_settings() {
  apt-config dump --no-empty Acquire::http Acquire::https Acquire::Check-Date Acquire::Check-Valid-Until
  echo 'Acquire::Retries "3";'
}

install_system() {
  local mirrors
  mapfile -t mirrors < <(host_mirrors)
  host_apt_settings >apt.conf
  echo "sandglass: fetching Debian $release"
  # shellcheck disable=SC2016 # mmdebstrap gives each hook the tree as $1.
  mmdebstrap --verbose --mode=unshare --format=directory --variant=apt --architectures="$architecture" \
    --keyring=/usr/share/keyrings/debian-archive-keyring.gpg --aptopt=/tmp/apt.conf \
    --dpkgopt=/tmp/builder/dpkg.cfg --include="kmod ${packages[*]}" \
    --extract-hook='echo "sandglass: installing the essential packages"' \
    --essential-hook="echo \"sandglass: installing the recipe's packages\"" \
    --customize-hook='bash /tmp/builder/customize.sh "$1"' \
    "$release" tree "${mirrors[@]}"
}

# In MiB: the files, with room for the inode tables and a first boot, in whole block groups of 128 MiB.
filesystem_size() {
  local blocks inodes for_blocks for_inodes
  blocks=$(find tree -printf '%i %s\n' | awk '!seen[$1]++ { sum += int(($2 + 4095) / 4096) } END { print sum }')
  inodes=$(du --summarize --inodes tree | cut -f1)
  for_blocks=$((blocks * 103 / 100 / 256 + 32))
  for_inodes=$(((inodes + 2048) / 64))
  echo $((((for_blocks > for_inodes ? for_blocks : for_inodes) / 128 + 1) * 128))
}

# A guest grows this filesystem to the size of its disk. With meta_bg and uninit_bg that writes little more than the
# new groups' descriptors, and the mount options keep the kernel from then visiting every group in the background.
# The zeroing of inode tables is slowed to a standstill, because with noinit_itable the resize itself would do it.
pack_filesystem() {
  local features=none,dir_index,dir_nlink,ext_attr,extent,extra_isize,filetype,flex_bg,huge_file,large_file
  echo "sandglass: packing the root filesystem"
  truncate --size "$(filesystem_size)M" root
  MKE2FS_CONFIG=/dev/null mke2fs -q -L root -O "$features,meta_bg,sparse_super,uninit_bg" \
    -b 4096 -I 256 -i 16384 -G 256 -m 0 -d tree root
  debugfs -w -R 'set_super_value mount_opts init_itable=1000000,no_prefetch_block_bitmaps' root
}

# apt and mmdebstrap need a plain path that every user can reach, which the store's may not be.
chmod 0755 "$folder"
mount --bind "$folder" /tmp
cd /tmp
install_system
pack_filesystem
