#!/usr/bin/env bash
# Usage: build.sh AGENT_BINARY IMAGES_DIRECTORY
# Brings an images directory up to date, building the parts that the cache lacks.
set -euo pipefail
shopt -s inherit_errexit nullglob
export LC_ALL=C PATH=$PATH:/usr/sbin:/sbin
umask 022

here=$(dirname "$(readlink -f "$0")")
recipes=$(dirname "$here")/templates
# shellcheck source=deploy/images/parts.sh
source "$here/parts.sh"

# Sets `chain` to a template's recipe directories, ancestors first.
resolve_chain() {
    local name=$1
    chain=()
    while true; do
        [[ $name =~ ^[a-z][a-z0-9-]*$ ]] || fail "'$name' is not a template name: use a-z, 0-9 and hyphens"
        [[ -f $recipes/$name/packages ]] || fail "template $1 needs $recipes/$name/packages, which is missing"
        ((${#chain[@]} < 16)) || fail "the parents of template $1 form a loop, or a chain of more than 16"
        chain=("$recipes/$name" "${chain[@]}")
        [[ -f $recipes/$name/parent ]] || return 0
        name=$(<"$recipes/$name/parent")
    done
}

build_root() {
    build_root_from "$1" "${chain[@]}"
}

install_kernel() {
    local kernel
    kernel=$(cached_kernel)
    place "$kernel/vmlinux" "$images/vmlinux"
    bash "$here/initramfs.sh" "$agent" "$kernel/modules" "$images/initramfs"
}

recipe_digest() {
    local recipe
    for recipe in "${chain[@]}"; do
        (cd "$recipe" && find . -type f ! -name warm.sh -print0 | sort -z | xargs -0 sha256sum)
    done | digest - "$here/debian.sh"
}

# Each script runs in a subshell, so that an ancestor's `cd` or `exit` does not reach the next.
warm_script() {
    local recipe
    echo 'set -e'
    for recipe in "${chain[@]}"; do
        [[ ! -f $recipe/warm.sh ]] || printf '(\n%s\n)\n' "$(<"$recipe/warm.sh")"
    done
}

install_template() {
    local name=$1 target=$images/templates/$1 key root version
    resolve_chain "$name"
    key=$(recipe_digest)
    root=$(cached "template.$name" "$key" "the $name template" build_root)
    version=$({ echo "$key" && warm_script; } | digest - "$root/packages")
    [[ -f $target/version && -f $target/root.ext4 && $(<"$target/version") == "$version" ]] && return

    mkdir -p "$target"
    rm -f "$target/version"
    place "$root/root.ext4" "$target/root.ext4"
    warm_script >"$target/warm.sh"
    echo "$version" >"$target/version.new"
    mv "$target/version.new" "$target/version"
}

(($# == 2)) || fail "usage: build.sh AGENT_BINARY IMAGES_DIRECTORY"
agent=$1
images=$2
[[ -f $agent ]] || fail "the guest agent $agent is missing"

open_cache
mkdir -p "$images/templates"
install_kernel
for recipe in "$recipes"/*/; do
    install_template "$(basename "$recipe")"
done
for installed in "$images"/templates/*/; do
    [[ -d $recipes/$(basename "$installed") ]] || rm -rf "$installed"
done
