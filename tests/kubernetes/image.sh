#!/usr/bin/env bash
# Prints a folder that stands for the root of hostd's image: its Debian packages, unpacked, without Ramet.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C PATH=$PATH:/usr/sbin:/sbin

deploy=$(dirname "$0")/../../deploy
# The first four stand for the base image.
packages=base-files,coreutils,dash,grep,$(cat "$deploy"/containers/{base,hostd}.packages | paste -sd,)
# shellcheck source=deploy/images/parts.sh
source "$deploy/images/parts.sh"

unpack() {
    as_root "$builders/debian.sh" extract "$packages" | tar -x --no-same-owner -C "$1"
}

open_cache
cached test-hostd-image "$(digest - <<<"$packages")" "the packages of hostd's image" unpack
