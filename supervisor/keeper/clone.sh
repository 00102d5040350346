#!/bin/sh
# Clones $CLONE_URL into the current folder, and prints the commit and then the folder that $CLONE_PLACE names.
# That is a branch, tag or commit with perhaps a path after it. $CLONE_COMMIT, if set, is checked out instead.
set -eu

git() {
  command git -c protocol.allow=never -c protocol.https.allow=always -c advice.detachedHead=false \
    -c url.https://github.com/.insteadOf=git@github.com: -c url.https://gitlab.com/.insteadOf=git@gitlab.com: \
    -c url.https://bitbucket.org/.insteadOf=git@bitbucket.org: -c url.https://codeberg.org/.insteadOf=git@codeberg.org: "$@"
}

fail() {
  echo "$1" >&2
  exit 3
}

is_known() { git rev-parse -q --verify "$1^{commit}" >/dev/null || git rev-parse -q --verify "origin/$1" >/dev/null; }

git clone -q --no-checkout ${CLONE_DEPTH:+--depth "$CLONE_DEPTH"} -- "$CLONE_URL" . >&2

ref=${CLONE_PLACE:-HEAD}
until is_known "$ref"; do
  case $ref in
    */*) ref=${ref%/*} ;;
    *) fail "the repository has no branch, tag or commit $ref" ;;
  esac
done
folder=${CLONE_PLACE#"$ref"}
folder=${folder#/}

ref=${CLONE_COMMIT:-$ref}
if ! is_known "$ref"; then
  git fetch -q origin "$ref" >&2 || fail "the repository has no commit $ref"
  ref=FETCH_HEAD
fi
git checkout -qf "$ref" -- >&2
[ ! -f .gitmodules ] || git submodule -q update --init --recursive >&2

[ ! -f "./$folder" ] || folder=$(dirname "$folder")
[ -d "./$folder" ] || fail "the repository has no folder $folder"
git rev-parse HEAD
echo "${folder%.}"
