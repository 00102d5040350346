#!/bin/bash
# Has the guest boot into systemd, which runs the agent as it does in Packer's images.
set -euo pipefail

systemctl enable sandglass-agent
systemctl mask apt-daily{,-upgrade}.timer {serial-getty@,getty@,getty-static}.service
dpkg --print-architecture >/etc/sandglass/systemd
