#!/bin/bash
# Makes the Python that has the libraries the `python3` on PATH, and registers R's kernel with it.
set -euo pipefail

ln -s /opt/python3.11 /opt/python
for name in python3 python3.11; do ln -s python "/usr/local/bin/$name"; done
ln -s /opt/python3.11/bin/{pip,pip3,ipython,jupyter} /usr/local/bin/
Rscript -e 'IRkernel::installspec(user = FALSE)'
