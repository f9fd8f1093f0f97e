#!/usr/bin/env bash
# Usage, after ./dev build: context.sh FOLDER
# Fills a new folder with the Containerfile and all that it copies: the distribution and the guests' images.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
distribution=$here/../target/ramet

fail() {
    echo "error: $*" >&2
    exit 1
}

(($# == 1)) || fail "usage: context.sh FOLDER"
[[ -x $distribution/bin/ramet-server ]] || fail "there is no distribution: run ./dev build"
[[ ! -e $1 ]] || fail "$1 exists: name a new folder"

mkdir -p "$1"
cp "$here"/{Containerfile,*.packages} "$1"
cp -r "$distribution" "$1/ramet"
# api runs as another user, whatever the umask was.
chmod -R a+rX "$1/ramet"
bash "$distribution/share/images/build.sh" "$distribution/libexec/ramet-guest" "$1/images"
