# shellcheck shell=bash
# The ways to get a tool: the system's package manager, conda-forge, and a pinned download.

tools=$RAMET_CACHE/tools
# tools/bin links only to what the machine lacked or had too old, so it can go first.
PATH=$tools/bin:$PATH:$HOME/.cargo/bin:/usr/sbin:/sbin

say() {
    echo "==> $*" >&2
}

fail() {
    echo "error: $*" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null
}

# version_at_least MINIMUM COMMAND...: compares with the first dotted number that the command prints.
version_at_least() {
    local output
    output=$("${@:2}" 2>/dev/null) && [[ $output =~ [0-9]+(\.[0-9]+)+ ]] &&
        printf '%s\n' "$1" "${BASH_REMATCH[0]}" | sort --version-sort --check=silent
}

# as_root REASON COMMAND...
as_root() {
    if ((EUID == 0)); then
        "${@:2}"
    else
        has sudo || fail "$1 needs root: install sudo, or run this as root"
        say "$1 needs root: using sudo"
        sudo --preserve-env=http_proxy,https_proxy,no_proxy "${@:2}"
    fi
}

# provide DESCRIPTION CHECK INSTALLER...: tries the installers in turn until the check passes.
# They run as conditions, where `set -e` is off, so they must chain their steps themselves.
provide() {
    local description=$1 check=$2 installer lock
    "$check" && return
    mkdir -p "$tools/bin"
    # Another clone may be installing into the same cache.
    exec {lock}<"$tools"
    flock "$lock"
    for installer in true "${@:3}"; do
        if "$installer" && hash -r && "$check"; then
            exec {lock}<&-
            return
        fi
    done
    fail "could not install $description: install it yourself, then run this again"
}

apt_refreshed=
refresh_apt() {
    [[ -z $apt_refreshed ]] || return 0
    apt_refreshed=yes
    # One broken third-party source fails the update, and is no reason to stop.
    as_root "Updating apt's package lists" apt-get -qq update || say "apt-get update failed; using the lists as they are"
}

apt_install() {
    refresh_apt
    say "Installing with apt: $*"
    as_root "Installing packages" env DEBIAN_FRONTEND=noninteractive \
        apt-get -q -y -o DPkg::Lock::Timeout=300 --no-install-recommends install "$@"
}

dnf_install() {
    say "Installing with dnf: $*"
    as_root "Installing packages" dnf -y install "$@"
}

apt_candidate() {
    LC_ALL=C apt-cache policy "$1" | sed -n 's/^ *Candidate: \([0-9]*:\)\?//p'
}

# from_system MINIMUM_VERSION 'APT PACKAGES' 'DNF PACKAGES': if the first package is on offer, new enough.
from_system() {
    local packages
    if has apt-get; then
        read -ra packages <<<"$2"
        compgen -G '/var/lib/apt/lists/*_Packages*' >/dev/null || refresh_apt
        version_at_least "$1" apt_candidate "${packages[0]}" && apt_install "${packages[@]}"
    else
        read -ra packages <<<"$3"
        has dnf && version_at_least "$1" dnf -q repoquery --latest-limit=1 --queryformat '%{version}\n' "${packages[0]}" &&
            dnf_install "${packages[@]}"
    fi
}

# Conda writes its prefix, unquoted, into scripts and linker flags.
conda_prefixes() {
    local fallback=/var/tmp/ramet-tools-$EUID
    if [[ $tools != *[[:space:]]* ]]; then
        echo "$tools"
    elif mkdir -m 700 "$fallback" 2>/dev/null || [[ -O $fallback && ! -L $fallback ]]; then
        echo "$fallback"
    else
        fail "$fallback belongs to somebody else: set RAMET_CACHE to a path without spaces"
    fi
}

# from_conda PACKAGE=VERSION PROGRAM...
from_conda() {
    local conda prefix
    conda=$(type -P micromamba mamba conda | head -n 1)
    [[ -n $conda ]] && prefix=$(conda_prefixes)/conda-${1/=/-} || return 1
    say "Installing $1 from conda-forge into $prefix"
    rm -rf "$prefix" &&
        "$conda" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$1" >&2 &&
        link_programs "$prefix/bin" "${@:2}"
}

# download URL SHA256 FILE: leaves the file only if it is whole and right.
download() {
    local actual
    say "Downloading $1"
    if curl --fail --location --retry 3 --connect-timeout 30 --speed-limit 1024 --speed-time 60 --progress-bar \
        --output "$3" "$1"; then
        actual=$(sha256sum <"$3" | cut -c1-64)
        [[ $actual == "$2" ]] && return
        echo "error: $1 has SHA-256 $actual, not the pinned $2" >&2
    fi
    rm -f "$3"
    return 1
}

# from_archive NAME URL SHA256 PROGRAM_FOLDER PROGRAM...: unpacks a tar.gz as tools/NAME, whole or not at all.
from_archive() {
    local target=$tools/$1
    rm -rf "$target" "$target.partial" &&
        download "$2" "$3" "$target.tar.gz" &&
        mkdir "$target.partial" &&
        tar -xzf "$target.tar.gz" --no-same-owner -C "$target.partial" &&
        rm "$target.tar.gz" &&
        mv "$target.partial" "$target" &&
        link_programs "$target/$4" "${@:5}"
}

# link_programs FOLDER PROGRAM...: NAME=FILE links a program under another name.
link_programs() {
    local program
    for program in "${@:2}"; do
        [[ -x $1/${program#*=} ]] || { echo "error: $1 has no ${program#*=}" >&2 && return 1; }
        ln -sfn "$1/${program#*=}" "$tools/bin/${program%%=*}" || return
    done
}
