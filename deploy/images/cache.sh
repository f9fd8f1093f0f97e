# shellcheck shell=bash
# A cache of built directories, each named PART-DIGEST after its inputs.

readonly BUILDS_KEPT_PER_PART=2

fail() {
    echo "error: $*" >&2
    exit 1
}

digest() {
    cat "$@" | sha256sum | cut -c1-64
}

# Sets `cache`, and holds its lock until the script exits.
open_cache() {
    cache=$(realpath -m "${RAMET_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ramet}")/images
    local existing=$cache created=$cache
    until [[ -d $existing ]]; do
        created=$existing
        existing=$(dirname "$existing")
    done
    mkdir -p "$cache"
    if ((EUID == 0)) && [[ ! -O $existing ]]; then
        # Root is working in somebody's home, as under `sudo -E`: hand back what it makes there.
        cache_owner=$(stat -c %u:%g "$existing")
        cache_top=$created
        trap 'chown -hR "$cache_owner" "$cache_top"' EXIT
    fi

    exec {lock}<"$cache"
    if ! flock --nonblock "$lock"; then
        echo "Waiting for another image build in $cache" >&2
        flock "$lock"
    fi
    rm -rf "$cache/unfinished"
}

# cached PART DIGEST DESCRIPTION BUILDER: prints the part's directory, which BUILDER fills if need be.
cached() {
    local entry=$cache/$1-${2:0:32} started=$SECONDS
    if [[ ! -d $entry ]]; then
        echo "Building $3 (once; kept in $cache)" >&2
        mkdir "$cache/unfinished"
        "$4" "$cache/unfinished" >&2
        sync --file-system "$cache/unfinished"
        mv "$cache/unfinished" "$entry"
        echo "Built $3 in $((SECONDS - started)) s" >&2
    fi
    touch "$entry"
    prune "$1"
    echo "$entry"
}

prune() {
    find "$cache" -mindepth 1 -maxdepth 1 -regextype posix-extended -regex ".*/$1-[0-9a-f]{32}" -printf '%T@ %p\0' |
        sort -zrn | tail -zn "+$((BUILDS_KEPT_PER_PART + 1))" | cut -zd ' ' -f 2- | xargs -0 rm -rf
}

# place CACHED TARGET: a hard link or a copy, never a symlink, so that pruning cannot break a running server.
place() {
    [[ $1 -ef $2 ]] || cmp -s "$1" "$2" && return
    rm -f "$2.new"
    ln "$1" "$2.new" 2>/dev/null || cp --reflink=auto "$1" "$2.new"
    mv "$2.new" "$2"
}
