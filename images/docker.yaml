# Docker and Compose, for `runner`. A run file's `services` and `container` need this.
extends: base
packages: [docker.io, iptables]
conda:
  compose: [docker-compose=2]
files:
  /etc/sandglass/start.d/docker: files/start-docker.sh
  /usr/local/bin/sandglass-container: files/container.py
scripts:
  - scripts/docker.sh
checks:
  - {run: docker version, user: runner, prints: Server}
  - {run: docker compose version, user: runner, prints: Compose}
  - "! docker version"
