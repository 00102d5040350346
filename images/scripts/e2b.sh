#!/bin/bash
set -euo pipefail

useradd --uid 1000 --user-group --groups sudo --create-home --shell /bin/bash user
echo 'user ALL=(ALL:ALL) NOPASSWD: ALL' >/etc/sudoers.d/user
chmod 0440 /etc/sudoers.d/user
visudo --check --quiet

# Such programs run `pip install` and `npm install -g` as `user`, with no virtual environment.
printf '[global]\nbreak-system-packages = true\n' >/etc/pip.conf
echo 'prefix=/home/user/.local' >/home/user/.npmrc
mkdir -p /home/user/.local/bin
chown -R user:user /home/user
