# shellcheck shell=bash
# Builds a kernel or a root file system into the cache.

builders=$(dirname "${BASH_SOURCE[0]}")
# shellcheck source=deploy/images/cache.sh
source "$builders/cache.sh"

# What a download needs to know about this host's network. sudo would drop these.
readonly NETWORK_SETTINGS=RAMET_DEBIAN_MIRROR,RAMET_DEBIAN_KEYRING,http_proxy,https_proxy,no_proxy,HTTP_PROXY,HTTPS_PROXY,NO_PROXY,SSL_CERT_FILE,PIP_CERT,PIP_INDEX_URL

as_root() {
    if ((EUID == 0)); then
        bash "$@"
    else
        echo "Unpacking Debian packages needs root: using sudo." >&2
        sudo --preserve-env="$NETWORK_SETTINGS" bash "$@"
    fi
}

build_kernel() {
    mkdir "$1/package"
    as_root "$builders/debian.sh" kernel | tar -x --no-same-owner -C "$1/package"
    bash "$builders/kernel.sh" "$1/package" "$1"
    rm -rf "$1/package"
}

# Prints the kernel's directory in the cache.
cached_kernel() {
    local key
    key=$(digest "$builders"/{debian.sh,kernel.sh,modules})
    cached kernel "$key" "the guest kernel" build_kernel
}

# build_root_from DIRECTORY RECIPE...
build_root_from() {
    # Root only writes into files that exist, so everything in the cache stays the caller's.
    touch "$1/root.ext4" "$1/packages"
    as_root "$builders/debian.sh" root "$1/root.ext4" "$1/packages" "${@:2}"
}
