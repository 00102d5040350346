#!/bin/bash
# make-root.sh FOLDER RELEASE ARCHITECTURE [PACKAGE...]
#
# Runs as root in mount and PID namespaces of its own. FOLDER is a staged recipe, and receives:
#   root       the ext4 filesystem
#   kernel/    vmlinuz, and modules/ as depmod has indexed it
#   packages   a name and a version on each line
# An output line that starts with "sandglass: " says what is being done, and is shown to the user.
set -euo pipefail
umask 022

folder=$1 release=$2 architecture=$3
packages=("${@:4}")

case $release in
  jammy | noble | resolute) distribution=Ubuntu components=(main universe) ;;
  *) distribution=Debian components=(main) ;;
esac
keyring=/usr/share/keyrings/${distribution,}-archive-keyring.gpg

# The host's mirrors of the distribution's archive, for the recipe's release. With none, mmdebstrap uses its default.
host_mirrors() {
  # shellcheck disable=SC2016 # apt expands these.
  apt-get indextargets --format '$(REPO_URI) $(RELEASE)' "Origin: $distribution" 'Identifier: Packages' \
    'Component: main' |
    sed -nE "s/^(\S+) [a-z]+(-updates|-security)?\$/deb \1 $release\2 ${components[*]}/p" | sort -u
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
  echo "sandglass: fetching $distribution $release"
  [[ -e $keyring ]] || {
    echo "$keyring is missing; install the package that has $distribution's archive keys"
    return 1
  }
  # shellcheck disable=SC2016 # mmdebstrap gives each hook the tree as $1.
  mmdebstrap --verbose --mode=unshare --format=directory --variant=apt --architectures="$architecture" \
    --components="${components[*]}" --keyring="$keyring" --aptopt=/tmp/apt.conf --skip=check/qemu \
    --dpkgopt=/tmp/builder/dpkg.cfg --include="kmod ${packages[*]}" \
    --extract-hook='echo "sandglass: installing the essential packages"' \
    --essential-hook="echo \"sandglass: installing the recipe's packages\"" \
    --customize-hook='bash /tmp/builder/customize.sh "$1"' \
    "$release" tree "${mirrors[@]}"
}

# apt and mmdebstrap need a plain path that every user can reach, which the store's may not be.
chmod 0755 "$folder"
mount --bind "$folder" /tmp
cd /tmp
install_system
echo "sandglass: packing the root filesystem"
bash builder/pack-root.sh tree root
