#!/bin/bash
# Makes Node.js 22 the `node` on PATH.
set -euo pipefail

ln -s /opt/node22/bin/{node,npm,npx} /usr/local/bin/
ln -s /opt/node22/bin/node /usr/local/bin/node22
# What is installed globally then lands on PATH.
printf 'prefix=/usr/local\nupdate-notifier=false\n' >/opt/node22/lib/node_modules/npm/npmrc

if [[ -e /opt/node22/bin/corepack ]]; then
  ln -s /opt/node22/bin/corepack /usr/local/bin/
else
  npm install --global --cache /tmp/npm corepack
  rm -rf /tmp/npm
fi
