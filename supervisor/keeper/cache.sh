#!/bin/sh
# "restore" unpacks a dependency cache from standard input into the home folder. "save" writes one to standard output,
# or exits with 3 if nothing has changed since.
set -eu
cd "$HOME"
marker=.sandglass-cache

if [ "$1" = restore ]; then
  tar -x
  : >"$marker"
  exit
fi

set --
for folder in .npm/_cacache .cache/pip .cache/uv .cache/yarn .cache/node/corepack .cache/pnpm .local/share/pnpm/store \
  .yarn/berry/cache go/pkg/mod/cache/download .cargo/registry/cache .cargo/registry/index .m2/repository \
  .gradle/caches/modules-2 .gradle/wrapper .cache/sandglass; do
  [ ! -d "$folder" ] || set -- "$@" "$folder"
done
[ $# -gt 0 ] || exit 3
[ ! -e "$marker" ] || [ -n "$(find "$@" -type f -newer "$marker" -print -quit)" ] || exit 3
tar -c "$@"
