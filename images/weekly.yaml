# The machine image that `sandglass image update` rebuilds every week.
extends: [docker, node]
conda:
  node20: [nodejs=20]
  python3.11: [python=3.11, pip]
  python3.12: [python=3.12, pip, uv]
  go: [go-nocgo=1.23]
  jdk: [openjdk=21]
containers: [postgres:16-alpine, mysql:8, redis:7-alpine, node:22-alpine, python:3.12-slim]
files:
  /usr/local/bin/python: files/python.sh
scripts:
  - scripts/toolchains.sh
checks:
  - {run: node20 --version, prints: v20.}
  - {run: python3 --version, prints: Python 3.12.}
  - {run: python3.12 -m venv /tmp/3.12 && /tmp/3.12/bin/pip --version, prints: python 3.12}
  - {run: python3.11 -m venv /tmp/3.11 && /tmp/3.11/bin/pip --version, prints: python 3.11}
  - uv --version
  - {run: go version, prints: go1.23.}
  - {run: java --version, prints: openjdk 21.}
  - {run: javac --version, prints: javac 21.}
  - devcontainer --version
