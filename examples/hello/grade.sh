#!/bin/sh
# Runs as `runner`, from a copy of the source that `agent` cannot edit.
set -eu
grep -q '^Hello from uid 1500 ' "$1"
echo "The greeting is right."
