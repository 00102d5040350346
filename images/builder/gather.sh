#!/bin/bash
# gather.sh FOLDER ARCHITECTURE TREE
#
# Puts into TREE what the recipe staged in FOLDER takes from elsewhere than the distribution: its files, conda-forge's
# packages and container images. This runs on the host, with the host's tools and their settings.
set -euo pipefail
shopt -s nullglob
umask 022

folder=$(realpath "$1") architecture=$2 tree=$(realpath "$3")
manifest=$tree/etc/sandglass/packages

add_files() {
  local file mode
  find "$folder/files" -type f -printf '%P\0' | while read -r -d '' file; do
    mode=644
    if [[ $(head -c 2 "$folder/files/$file" | tr -d '\0') == '#!' ]]; then mode=755; fi
    install -D -m "$mode" "$folder/files/$file" "$tree/$file"
  done
}

add_conda_prefixes() {
  local list name specs platform=linux-64
  [[ $architecture == amd64 ]] || platform=linux-aarch64
  for list in "$folder"/conda/*; do
    name=${list##*/}
    echo "sandglass: installing $name from conda-forge"
    mapfile -t specs <"$list"
    # The home is moved because micromamba lists every prefix there.
    HOME=$folder/mamba "${MICROMAMBA:-micromamba}" create --yes --quiet --root-prefix "$folder/mamba" \
      --platform "$platform" --prefix "$tree/opt/$name" --relocate-prefix "/opt/$name" \
      --override-channels --channel conda-forge "${specs[@]}"
    find "$tree/opt/$name/conda-meta" -name '*.json' -printf '%f\n' |
      sed -E "s/^(.*)-([^-]+-[^-]+)\.json\$/conda:$name\/\1 \2/" >>"$manifest"
    # These name the host's folders and mirrors, and only conda reads them.
    rm -rf "$tree/opt/$name/conda-meta"
  done
  rm -rf "$folder/mamba"
}

skopeo() {
  command skopeo --override-arch "$architecture" --override-os linux \
    ${CONTAINERS_REGISTRIES_CONF:+--registries-conf "$CONTAINERS_REGISTRIES_CONF"} "$@"
}

# Docker loads these when it starts, which is once for each template.
add_containers() {
  local reference archive number=0
  while read -r reference; do
    echo "sandglass: pulling $reference"
    archive=$tree/var/lib/sandglass/containers/$((++number)).tar
    mkdir -p "${archive%/*}"
    (cd "${archive%/*}" && skopeo copy --quiet "docker://$reference" "docker-archive:${archive##*/}:$reference")
    echo "container:$reference $(tar -xOf "$archive" manifest.json | sed -E 's/.*"Config":"([0-9a-f]+).*/sha256:\1/')" \
      >>"$manifest"
  done <"$folder/containers"
}

install -D -m 644 /dev/null "$manifest"
cp "${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}" "$folder/host-certificates.pem"
add_files
add_conda_prefixes
add_containers
