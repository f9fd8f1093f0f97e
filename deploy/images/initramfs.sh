#!/usr/bin/env bash
# Usage: initramfs.sh AGENT_BINARY MODULES_DIRECTORY OUTPUT
# The same inputs give the same bytes. It writes the newc format itself because cpio can only
# archive a /dev/console that exists, and making one needs root.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

if (($# != 3)) || [[ ! -f $1 || ! -d $2 ]]; then
    echo "usage: initramfs.sh AGENT_BINARY MODULES_DIRECTORY OUTPUT" >&2
    exit 2
fi

pad_to_four() {
    local count
    for ((count = $1; count % 4 != 0; count++)); do printf '\0'; done
}

inode=0
# header NAME MODE SIZE [MAJOR MINOR]
header() {
    printf 070701
    # inode, mode, uid, gid, links, mtime, size, device (2), special device (2), name size, checksum
    printf %08X $((++inode)) "$2" 0 0 1 0 "$3" 0 0 "${4:-0}" "${5:-0}" $((${#1} + 1)) 0
    printf '%s\0' "$1"
    pad_to_four $((110 + ${#1} + 1))
}

# regular_file NAME MODE SOURCE
regular_file() {
    local size
    size=$(stat -L -c %s "$3")
    header "$1" "$2" "$size"
    cat "$3"
    pad_to_four "$size"
}

{
    header dev 040755 0
    header dev/console 020600 0 5 1
    regular_file init 0100755 "$1"
    header modules 040755 0
    for module in "$2"/*.ko; do
        regular_file "modules/${module##*/}" 0100644 "$module"
    done
    header 'TRAILER!!!' 0 0
} >"$3.new"

if cmp -s "$3.new" "$3"; then rm "$3.new"; else mv "$3.new" "$3"; fi
