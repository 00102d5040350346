# A shell, git, Python and a C compiler.
release: bookworm
packages:
  - bash
  - bzip2
  - ca-certificates
  - curl
  - e2fsprogs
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
checks:
  - bash --version
  - curl --version
  - git --version
  - make --version
  - {run: "echo 'int main() { return 0; }' | gcc -x c -o /tmp/empty - && /tmp/empty"}
  - python3 -m venv --without-pip /tmp/venv
  - test -x /usr/sbin/sshd
  - {run: sudo id -un, user: runner, prints: root}
