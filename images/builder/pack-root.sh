#!/bin/bash
# pack-root.sh TREE FILE
#
# Makes the ext4 filesystem that a sandbox boots. A build runs this on the host, and an import in a VM.
set -euo pipefail

tree=$1 root=$2

# In MiB: the files, with room for the inode tables and a first boot, in whole block groups of 128 MiB.
filesystem_size() {
  local blocks inodes for_blocks for_inodes
  blocks=$(find "$tree" -printf '%i %s\n' | awk '!seen[$1]++ { sum += int(($2 + 4095) / 4096) } END { print sum }')
  inodes=$(du --summarize --inodes "$tree" | cut -f1)
  for_blocks=$((blocks * 103 / 100 / 256 + 32))
  for_inodes=$(((inodes + 2048) / 64))
  echo $((((for_blocks > for_inodes ? for_blocks : for_inodes) / 128 + 1) * 128))
}

# A guest grows this filesystem to the size of its disk. With meta_bg and uninit_bg that writes little more than the
# new groups' descriptors, and the mount options keep the kernel from then visiting every group in the background.
# The zeroing of inode tables is slowed to a standstill, because with noinit_itable the resize itself would do it.
pack_filesystem() {
  local features=none,dir_index,dir_nlink,ext_attr,extent,extra_isize,filetype,flex_bg,huge_file,large_file
  truncate --size "$(filesystem_size)M" "$root"
  MKE2FS_CONFIG=/dev/null mke2fs -q -L root -O "$features,meta_bg,sparse_super,uninit_bg" \
    -b 4096 -I 256 -i 16384 -G 256 -m 0 -d "$tree" "$root"
  debugfs -w -R 'set_super_value mount_opts init_itable=1000000,no_prefetch_block_bitmaps' "$root"
}

pack_filesystem
