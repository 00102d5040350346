#!/bin/bash
# The agent runs this when the guest boots. A template is saved after it, so its sandboxes find Docker up and warm.
set -euo pipefail
shopt -s nullglob

log=/var/log/docker.log

# Containers count against the same memory and process limits as commands do.
start_daemon() {
  : >"$log"
  setsid dockerd --cgroup-parent "$WORK_CGROUP/containers" >>"$log" 2>&1 </dev/null &
  until grep -q 'API listen on' "$log"; do
    kill -0 $! || {
      tail "$log"
      return 1
    }
    sleep 0.2
  done
}

load_containers() {
  local archive
  for archive in /var/lib/sandglass/containers/*.tar; do
    docker load --quiet --input "$archive"
    rm "$archive"
  done
}

# The first container loads kernel modules and reads programs from the disk.
warm_up() {
  tar --create --directory /run/sandglass agent | docker import - warm-up
  docker run --rm warm-up /agent --version
  docker image rm warm-up
  docker compose version
}

if [[ -d /run/systemd/system ]]; then systemctl start docker; else start_daemon; fi
load_containers
if [[ -n ${FOR_TEMPLATE-} ]]; then warm_up >/dev/null; fi
