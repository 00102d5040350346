#!/bin/bash
# The two accounts that commands run as: `runner` may do anything, `agent` nothing beyond its own files.
set -euo pipefail

add_user() {
  groupadd --gid "$2" "$1"
  useradd --uid "$2" --gid "$2" --create-home --shell /bin/bash "$1"
  chmod 0700 "/home/$1"
}

add_user runner 1001
add_user agent 1500
usermod --append --groups sudo runner

# Each sandbox has a host name of its own, which sudo would otherwise look up in DNS.
cat >/etc/sudoers.d/runner <<'END'
Defaults !fqdn
runner ALL=(ALL:ALL) NOPASSWD: ALL
END
chmod 0440 /etc/sudoers.d/runner
visudo --check --quiet
