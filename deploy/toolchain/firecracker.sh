# shellcheck shell=bash
# Firecracker is optional, so it is downloaded only when the user agrees.

readonly FIRECRACKER_VERSION=1.16.1
readonly FIRECRACKER_SHA256=382a02a869e4d6d5cb14c40577f9545e8458021ea8b0b2d3fc10ec14d9c242e6
readonly FIRECRACKER_REMEDY="set RAMET_FIRECRACKER and RAMET_JAILER to the binaries of Firecracker $FIRECRACKER_VERSION or later"

kvm_works() {
    [[ -c /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo
}

# Sets `firecracker` and `jailer` to their paths. A setting that names no program is an error.
firecracker_found() {
    local name
    for name in RAMET_FIRECRACKER RAMET_JAILER; do
        [[ -z ${!name:-} || (-f ${!name} && -x ${!name}) ]] || fail "$name is ${!name}, which is not an executable file"
    done
    firecracker=${RAMET_FIRECRACKER:-$(type -P firecracker)} && jailer=${RAMET_JAILER:-$(type -P jailer)}
}

# firecracker_from_archive URL SHA256
firecracker_from_archive() {
    local build=v$FIRECRACKER_VERSION-x86_64
    from_archive "firecracker-$FIRECRACKER_VERSION" "$1" "$2" "release-$build" \
        "firecracker=firecracker-$build" "jailer=jailer-$build"
}

firecracker_from_makers() {
    local tag=v$FIRECRACKER_VERSION
    firecracker_from_archive \
        "https://github.com/firecracker-microvm/firecracker/releases/download/$tag/firecracker-$tag-x86_64.tgz" \
        $FIRECRACKER_SHA256
}

offer_firecracker() {
    local declined=$tools/firecracker-declined answer
    if [[ ${RAMET_VMM:-} == qemu || -e $declined ]] || ! kvm_works || firecracker_found; then
        return
    fi
    if [[ ! -t 0 || ! -t 2 ]]; then
        say "This host has KVM but no Firecracker. Run ./dev setup on a terminal to download it."
        return
    fi
    read -rp "This host has KVM. Download Firecracker $FIRECRACKER_VERSION (7 MB) from its makers, to run sandboxes on? [Y/n] " \
        answer || return 0
    if [[ ${answer,,} =~ ^(|y|yes)$ ]]; then
        (provide Firecracker firecracker_found firecracker_from_makers) || say "Going on without Firecracker"
    else
        mkdir -p "$tools"
        touch "$declined"
        say "Going on without Firecracker. To be asked again, delete $declined"
    fi
}

# Prints why Firecracker cannot run directly on this host, or nothing if it can.
firecracker_obstacle() {
    if ! firecracker_found; then
        echo "firecracker and jailer were not both found: $FIRECRACKER_REMEDY, then run ./dev lab"
    elif ! kvm_works; then
        echo "this host has no working KVM: ./dev lab runs it in an emulated host"
    fi
}
