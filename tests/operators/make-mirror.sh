#!/bin/bash
# make-mirror.sh FOLDER SOURCE...
#
# Makes a signed archive of the few packages that the smallest image needs, so that a guest can build one offline.
set -euo pipefail

mkdir -p "$1/pool" "$1/dists/bookworm/main/binary-amd64"
cd "$1"
# shellcheck disable=SC2016 # mmdebstrap's hooks expand these.
mmdebstrap --quiet --mode=unshare --variant=apt --include=kmod,sudo --skip=essential/unlink \
  --customize-hook='export APT_CONFIG=$MMDEBSTRAP_APT_CONFIG; cd "$1/var/cache/apt/archives"
    apt-get -qq -o APT::Sandbox::User=root download linux-image-cloud-amd64 \
      $(apt-cache depends linux-image-cloud-amd64 | sed -n "s/.*Depends: //p")' \
  --customize-hook='sync-out /var/cache/apt/archives pool' bookworm /dev/null "${@:2}"
rm -rf pool/partial pool/lock
for file in pool/*%*; do mv "$file" "${file//%/}"; done
apt-ftparchive packages pool >dists/bookworm/main/binary-amd64/Packages

GNUPGHOME=$(mktemp -d)
export GNUPGHOME
trap 'gpgconf --kill gpg-agent; rm -rf "$GNUPGHOME"' EXIT
gpg --batch --quiet --passphrase '' --quick-generate-key 'Test archive' ed25519 sign never
gpg --export >key.gpg
fields=(Origin=Debian Suite=bookworm Codename=bookworm Components=main Architectures=amd64)
apt-ftparchive "${fields[@]/#/-oAPT::FTPArchive::Release::}" release dists/bookworm | gpg --clearsign >InRelease
mv InRelease dists/bookworm/
