#!/bin/bash
# Puts the weekly image's toolchains on PATH, and adds the devcontainer CLI.
set -euo pipefail

ln -s /opt/node20/bin/node /usr/local/bin/node20
ln -s /opt/python3.12 /opt/python
for name in python3 python3.11 python3.12; do ln -s python "/usr/local/bin/$name"; done
ln -s /opt/python3.12/bin/{pip,pip3,uv,uvx} /usr/local/bin/
ln -s /opt/go/bin/{go,gofmt} /opt/jdk/bin/{jar,java,javac,javadoc,jshell,keytool} /usr/local/bin/

# conda-forge's Go would look for conda-forge's C compiler.
printf 'CC=gcc\nCXX=g++\nCGO_ENABLED=1\n' >>"$(go env GOROOT)/go.env"

npm install --global --cache /tmp/npm @devcontainers/cli
rm -rf /tmp/npm /root/.config/go
