#!/usr/bin/env bash
# Usage: kernel.sh UNPACKED_PACKAGE OUTPUT
# Leaves in OUTPUT: bzImage, vmlinux, config, modules/ (for the initramfs) and lib/modules/RELEASE/ (all of them).
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

package=$1
output=$2

fail() {
    echo "error: $*" >&2
    exit 1
}

header_field() {
    od -An --endian=little -t "u$2" -j "$1" -N "$2" "$output/bzImage" | tr -d ' '
}

# The x86 boot protocol's header says where the compressed ELF is. Its last four bytes are the uncompressed size.
extract_vmlinux() {
    local setup_sectors offset length magic payload=$output/payload
    setup_sectors=$(header_field 0x1f1 1)
    offset=$(((setup_sectors + 1) * 512 + $(header_field 0x248 4)))
    length=$(($(header_field 0x24c 4) - 4))
    dd if="$output/bzImage" of="$payload" iflag=skip_bytes,count_bytes bs=1M skip=$offset count=$length status=none
    magic=$(od -An -t x1 -N 2 "$payload" | tr -d ' ')
    case $magic in
    fd37) xz -dc ;;
    28b5) zstd -dc ;;
    0221) lz4 -dc ;;
    *) fail "the kernel is compressed with none of xz, zstd and lz4" ;;
    esac <"$payload" >"$output/vmlinux"
    rm "$payload"
    [[ $(head -c 4 "$output/vmlinux") == $'\x7fELF' ]] || fail "the kernel's payload is not an ELF file"
}

declare -A added
# Numbers a module after all that it depends on. Hyphens and underscores in module names are the same.
add_module() {
    local name=${1//-/_} pattern=${1//[-_]/[-_]} file dependencies dependency
    [[ -z ${added[$name]:-} ]] || return 0
    grep -q "/$pattern\.ko$" "$tree/modules.builtin" && return
    file=$(find "$tree" -name "$pattern.ko.xz")
    [[ -f $file ]] || fail "kernel $(basename "$tree") has no module $name"
    dependencies=$(xz -dc "$file" | tr '\0' '\n' | sed -n 's/^depends=//p')
    for dependency in ${dependencies//,/ }; do
        add_module "$dependency"
    done
    added[$name]=yes
    xz -dc "$file" >"$output/modules/$(printf %02d ${#added[@]})-$name.ko"
}

mkdir "$output/lib" "$output/modules"
mv "$package"/boot/vmlinuz-* "$output/bzImage"
mv "$package"/boot/config-* "$output/config"
mv "$package/modules" "$output/lib/modules"
tree=$(echo "$output"/lib/modules/*-cloud-amd64)

extract_vmlinux
while read -r module; do
    add_module "$module"
done <"$(dirname "$0")/modules"
