# What programs written for the E2B SDK expect of its default template: `user` with sudo, Python with pip, and Node.js.
extends: base
packages:
  - nodejs
  - npm
  - python-is-python3
  - python3-pip
  - wget
scripts:
  - scripts/e2b.sh
checks:
  - {run: sudo id -un, user: user, prints: root}
  - python -m pip --version
  - npm --version
