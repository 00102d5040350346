#!/bin/bash
# Gives Docker to `runner`, and to nobody else but root.
set -euo pipefail

usermod --append --groups docker runner
mkdir -p /usr/local/lib/docker/cli-plugins
ln -s "$(find /opt/compose -type f -name docker-compose -print -quit)" /usr/local/lib/docker/cli-plugins/
