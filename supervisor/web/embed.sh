#!/bin/sh
# Writes page_assets() to OUTPUT: the files in ROOT/supervisor/web/page, and xterm.js if scripts/setup has fetched it.
set -eu
output=$1
root=$2

asset() {
  [ -f "$1" ] || return 0
  echo "{\"${1##*/}\", \"\""
  od -An -v -tx1 -w64 "$1" | sed 's/ /\\x/g; s/.*/"&"/'
  echo '""sv},'
}

{
  echo '#include "supervisor/web/assets.hpp"'
  echo 'using namespace std::string_view_literals;'
  echo 'std::span<const sandglass::Asset> sandglass::page_assets() { static constexpr Asset all[] = {'
  for file in "$root"/supervisor/web/page/* "$root"/node_modules/@xterm/*/lib/*.mjs \
    "$root"/node_modules/@xterm/xterm/css/xterm.css; do
    asset "$file"
  done
  echo '}; return all; }'
} >"$output.new"
if cmp -s "$output.new" "$output"; then rm "$output.new"; else mv "$output.new" "$output"; fi
