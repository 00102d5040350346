# The base image, with the tools that tests and benchmarks use in a guest.
extends: base
packages:
  - acl
  - attr
  - e2fsprogs
  - gdb
  - iproute2
  - jq
  - libcap2-bin
  - nftables
  - nodejs
  - npm
  - qemu-guest-agent
  - rsync
  - strace
  - util-linux-extra
