# shellcheck shell=bash
# E2B's own clients, pinned in tests/e2b, and ./dev test e2b. They need a newer Python and Node than the rest does.

e2b_python_found() {
    for e2b_python in python3 /usr/bin/python3 python3.{14,13,12,11}; do
        "$e2b_python" -c 'import sys, venv; sys.exit(sys.version_info < (3, 11, 5))' 2>/dev/null && return
    done
    return 1
}

# Under a name of its own, so that it does not replace the machine's.
e2b_node_found() {
    for e2b_node in node node22; do
        version_at_least 22.19 "$e2b_node" --version && return
    done
    return 1
}
e2b_node_from_conda() { from_conda nodejs=22.22 node22=node; }

need_e2b_clients() {
    local clients=$PWD/.tools/e2b inputs release
    need_python
    need_node
    provide "Python 3.11.5 or later" e2b_python_found python_from_conda
    provide "Node.js 22.19 or later" e2b_node_found e2b_node_from_conda
    inputs=$(type -P "$e2b_python" "$e2b_node" | cat - tests/e2b/python/*.txt tests/e2b/node/package-lock.json | sha256sum)
    [[ -d tests/e2b/node/node_modules && -f $clients/inputs && $(<"$clients/inputs") == "$inputs" ]] && return
    say "Installing E2B's clients into $clients"
    rm -rf "$clients"
    for release in current before-2.51; do
        "$e2b_python" -m venv --without-pip "$clients/$release"
        "$python" -m pip --python "$clients/$release/bin/python" install --quiet --disable-pip-version-check \
            --no-deps --no-compile --requirement "tests/e2b/python/$release.txt"
    done
    npm ci --prefix tests/e2b/node --ignore-scripts --no-audit --no-fund --loglevel=error >&2
    ln -s "$(type -P "$e2b_node")" "$clients/node"
    echo "$inputs" >"$clients/inputs"
}

test_e2b() {
    local -x RAMET_VMM=qemu
    prepare_virtual_machines
    need_e2b_clients
    say "E2B's clients against real virtual machines"
    python_as_root "Running virtual machines" -m pytest tests/e2b "$@"
}
