#!/bin/bash
# Makes the Python that has the libraries the `python3` on PATH, and registers R's kernel with it.
set -euo pipefail

ln -s /opt/python3.11/bin/{python,python3,python3.11,pip,pip3,ipython,jupyter} /usr/local/bin/
Rscript -e 'IRkernel::installspec(user = FALSE)'
