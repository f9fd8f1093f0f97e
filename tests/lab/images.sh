#!/usr/bin/env bash
# Usage: images.sh DIRECTORY
# Puts the emulated host's vmlinux and root.ext4 in DIRECTORY, building what the cache lacks.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C PATH=$PATH:/usr/sbin:/sbin
umask 022

here=$(dirname "$(readlink -f "$0")")
# shellcheck source=deploy/images/parts.sh
source "$here/../../deploy/images/parts.sh"

build_root() {
    cp -r "$here/root" "$1/recipe"
    cp -r "$kernel/lib/modules" "$1/recipe/modules"
    build_root_from "$1" "$1/recipe"
    rm -rf "$1/recipe"
}

(($# == 1)) || fail "usage: images.sh DIRECTORY"
open_cache
kernel=$(cached_kernel)
key=$(digest "$builders/debian.sh" "$kernel/bzImage" "$here"/root/*)
root=$(cached lab "$key" "the emulated host's root" build_root)
place "$kernel/vmlinux" "$1/vmlinux"
place "$root/root.ext4" "$1/root.ext4"
