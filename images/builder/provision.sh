#!/bin/bash
# provision.sh FOLDER
#
# Runs the scripts of the recipe staged in FOLDER, as root in the new system: in a chroot, or under Packer over SSH.
set -euo pipefail
shopt -s nullglob
umask 022

folder=$1

# A script's downloads are trusted as the host's would be, and the image keeps nothing of that.
run_scripts() {
  local -x SSL_CERT_FILE=$folder/host-certificates.pem
  local -x CURL_CA_BUNDLE=$SSL_CERT_FILE NODE_EXTRA_CA_CERTS=$SSL_CERT_FILE PIP_CERT=$SSL_CERT_FILE
  local script name
  for script in "$folder"/scripts/*; do
    name=${script##*/}
    echo "sandglass: running ${name#*-}"
    bash -eo pipefail "$script" </dev/null || {
      echo "${name#*-} exited with status $?"
      return 1
    }
  done
}

list_packages() {
  # shellcheck disable=SC2016 # dpkg expands these.
  dpkg-query --show --showformat '${db:Status-Status} ${binary:Package} ${Version}\n' |
    sed -n 's/^installed //p' >>/etc/sandglass/packages
}

# Nothing may tell of the build host, or give every sandbox the same identity.
forget_host() {
  rm -f /etc/ssh/ssh_host_* /etc/resolv.conf /etc/hostname
  [[ ! -e /etc/apt/sources.list ]] || sed -i -E 's#://[^/ ]*@#://#' /etc/apt/sources.list
  : >/etc/resolv.conf
  : >/etc/machine-id
  echo sandglass >/etc/hostname
  [[ -e /etc/hosts ]] || printf '127.0.0.1 localhost\n::1 localhost ip6-localhost ip6-loopback\n' >/etc/hosts
}

cd /
run_scripts
echo "sandglass: cleaning up"
list_packages
forget_host
