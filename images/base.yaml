# Debian with a shell, git, Python and a C compiler.
release: bookworm
packages:
  - bash
  - bzip2
  - ca-certificates
  - curl
  - file
  - gcc
  - git
  - less
  - libc6-dev
  - make
  - mount
  - netbase
  - openssh-server
  - patch
  - procps
  - python3
  - python3-venv
  - sudo
  - tzdata
  - unzip
  - xz-utils
scripts:
  - scripts/users.sh
