#!/bin/bash
# Only root can write the standard library's bytecode, so whatever lacks it would be compiled at every import.
set -euo pipefail

python3 -m compileall -q "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"
