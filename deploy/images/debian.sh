#!/usr/bin/env bash
# The part of an image build that needs root.
#   debian.sh kernel                         writes a tar of the kernel package's files to standard output
#   debian.sh extract PACKAGE,...            the same for any packages, with those that they depend on
#   debian.sh root IMAGE LISTING RECIPE...   writes a root file system to IMAGE and its package versions to LISTING
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C.UTF-8 PATH=$PATH:/usr/sbin:/sbin
umask 022

readonly SUITE=trixie
readonly KEYRING=${RAMET_DEBIAN_KEYRING:-/usr/share/keyrings/debian-archive-keyring.gpg}

fail() {
    echo "error: $*" >&2
    exit 1
}

# Mounts and processes of the build end with it, however it ends.
isolated() {
    unshare --mount --uts --pid --fork --kill-child --mount-proc "$@"
}

# mmdebstrap ignores the host's apt configuration, which is where many hosts name their proxy.
adopt_apt_proxy() {
    local proxy=
    eval "$(apt-config shell proxy Acquire::http::Proxy)"
    [[ -n ${http_proxy:-} || $proxy != *://* ]] || export http_proxy=$proxy
}

bootstrap() {
    [[ -f $KEYRING ]] || fail "$KEYRING is missing: install debian-archive-keyring, or set RAMET_DEBIAN_KEYRING"
    install -D -m 644 "$KEYRING" "$work/keys/debian.gpg"
    adopt_apt_proxy
    # Into a pipe, mmdebstrap prints one line a step.
    isolated mmdebstrap --mode=root --format=directory --architectures=amd64 --keyring="$work/keys" "$@" \
        "$SUITE" "$root" ${RAMET_DEBIAN_MIRROR:+"$RAMET_DEBIAN_MIRROR"} </dev/null 2>&1 | sed -u 's/^/    /' >&2 ||
        fail "mmdebstrap failed. If the mirror is unreachable, set RAMET_DEBIAN_MIRROR or http_proxy." \
            "If a key is unknown, set RAMET_DEBIAN_KEYRING to a debian-archive-keyring.gpg of 2023 or later."
}

# Runs a recipe's setup.sh in the new root, lending it the host's network settings for that time only.
run_setup() {
    local recipe=$1 name settings=() authorities=${PIP_CERT:-${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}}
    [[ -f $recipe/setup.sh ]] || return 0
    echo "    running $(basename "$recipe")/setup.sh" >&2
    cp -r "$recipe" "$root/tmp/recipe"
    for name in http_proxy https_proxy no_proxy HTTP_PROXY HTTPS_PROXY NO_PROXY PIP_INDEX_URL; do
        [[ -z ${!name:-} ]] || settings+=("$name=${!name}")
    done
    if [[ -f $authorities ]]; then
        cp "$authorities" "$root/tmp/host-ca.crt"
        settings+=({SSL_CERT_FILE,PIP_CERT,CURL_CA_BUNDLE,GIT_SSL_CAINFO}"=/tmp/host-ca.crt")
    fi
    cat /etc/hosts >"$root/etc/hosts"
    # shellcheck disable=SC2016 # The inner shell expands them.
    isolated sh -ec 'mount -t proc proc "$1/proc"; mount -t tmpfs shm "$1/dev/shm"; exec chroot "$@"' - "$root" \
        env -i -C /tmp/recipe HOME=/root LC_ALL=C.UTF-8 PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin \
        "${settings[@]}" sh setup.sh </dev/null || fail "$recipe/setup.sh failed"
    find "$root/tmp" -mindepth 1 -delete
}

forget_host() {
    rm -f "$root"/etc/{resolv.conf,hostname,hosts} "$root/etc/dpkg/dpkg.cfg.d/99mmdebstrap"
    : >"$root/etc/resolv.conf"
    echo sandbox >"$root/etc/hostname"
    printf '127.0.0.1\tlocalhost\n::1\tlocalhost\n' >"$root/etc/hosts"
    # A mirror's password, and the path of the host's keyring.
    sed -i -E 's|://[^/@ ]*@|://|; s| \[signed-by=[^]]*\]||' "$root/etc/apt/sources.list"
}

# Every parameter is explicit: mke2fs would choose those of a small disk, and this one grows to 256 GiB.
make_file_system() {
    local image=$1 content_mib files size_mib journal_mib=32
    content_mib=$(find "$root" -printf '%i %s\n' | sort -u | awk '{ blocks += int(($2 + 4095) / 4096) } END { print int(blocks / 256) }')
    files=$(find "$root" -printf . | wc -c)
    # One inode comes with every 16 KiB, so a root of tiny files needs more room than its content.
    ((content_mib > files / 64)) || content_mib=$((files / 64))
    size_mib=$(((content_mib * 105 / 100 + journal_mib + 32 + 127) / 128 * 128))
    truncate --size "${size_mib}M" "$image"
    mke2fs -q -F -t ext4 -T default -b 4096 -I 256 -i 16384 -m 0 -L root -J size=$journal_mib \
        -O none,has_journal,ext_attr,resize_inode,dir_index,filetype,extent,64bit,flex_bg \
        -O sparse_super,large_file,huge_file,dir_nlink,extra_isize,metadata_csum \
        -E lazy_itable_init=0,lazy_journal_init=0,resize=$((256 * 1024 * 1024 / 4)) -d "$root" "$image"
    e2fsck -fn "$image" >"$work/check.log" 2>&1 || fail "the new file system is damaged: $(<"$work/check.log")"
}

build_root() {
    local image=$1 listing=$2 recipe packages
    shift 2
    packages=$(for recipe; do sed 's/#.*//' "$recipe/packages"; done | xargs | tr ' ' ,)
    bootstrap --variant=minbase --include="$packages" --dpkgopt=force-unsafe-io \
        --dpkgopt='path-exclude=/usr/share/'{doc,info,locale,man}'/*' --dpkgopt='path-include=/usr/share/doc/*/copyright'
    for recipe; do
        run_setup "$recipe"
    done
    forget_host
    chroot "$root" dpkg-query --show >"$listing"
    make_file_system "$image"
}

for program in mmdebstrap apt-config mke2fs unshare; do
    command -v $program >/dev/null || fail "$program is missing: run 'ramet-server doctor' to see what to install"
done
# Not in the cache: a home directory may be mounted nodev, and apt's own user must be able to enter.
work=$(mktemp -d /var/tmp/ramet-image.XXXXXX)
trap 'rm -rf --one-file-system "$work"' EXIT
chmod 755 "$work"
root=$work/root

case ${1:-} in
kernel)
    bootstrap --variant=extract --include=linux-image-cloud-amd64
    tar -c -C "$root" boot -C "$root/usr/lib" modules
    ;;
extract)
    bootstrap --variant=extract --include="$2"
    tar -c -C "$root" --exclude=./dev .
    ;;
root) build_root "${@:2}" ;;
*) fail "usage: debian.sh kernel | extract PACKAGES | root IMAGE LISTING RECIPE..." ;;
esac
