# shellcheck shell=bash
# Inspect AI and Harbor, in an environment of their own: they need a newer Python, and 150 packages.

readonly UV_VERSION=0.12.21
harnesses=$PWD/.tools/harnesses

harness_python_found() {
    for harness_python in python3.{12,13,14} python3; do
        "$harness_python" -c 'import ensurepip, sys, venv; sys.exit(sys.version_info < (3, 12))' 2>/dev/null && return
    done
    return 1
}
harness_python_from_system() { from_system 3.12 python3-venv python3; }

need_harnesses() {
    local inputs
    inputs=$(cat - tests/harnesses/requirements.txt sdk-python/pyproject.toml <<<"$PWD" | sha256sum)
    [[ -x $harnesses/bin/python && -f $harnesses/inputs && $(<"$harnesses/inputs") == "$inputs" ]] && return
    provide "Python 3.12 or later, with venv" harness_python_found harness_python_from_system python_from_conda
    say "Installing Inspect AI and Harbor into $harnesses"
    "$harness_python" -m venv --clear "$harnesses"
    "$harnesses/bin/python" -m pip install --quiet --disable-pip-version-check "uv==$UV_VERSION"
    "$harnesses/bin/uv" pip install --quiet --python "$harnesses/bin/python" \
        --requirement tests/harnesses/requirements.txt --editable './sdk-python[harbor,inspect]'
    echo "$inputs" >"$harnesses/inputs"
}

# with_harnesses PYTHON_ARGUMENT...: runs their Python as root.
with_harnesses() {
    prepare_virtual_machines
    need_harnesses
    venv=$harnesses python_as_root "Running virtual machines" "$@"
}

test_harnesses() {
    local -x RAMET_VMM=${RAMET_VMM:-qemu} RAMET_TEST_PROGRAMS
    [[ $RAMET_VMM != firecracker ]] || need_nbd_client
    need_harnesses
    say "mypy, on the adapters"
    "$harnesses/bin/python" -m mypy --config-file tests/harnesses/mypy.ini
    RAMET_TEST_PROGRAMS=$(bash tests/e2e/programs.sh)
    say "Inspect AI and Harbor on real virtual machines, with RAMET_VMM=$RAMET_VMM"
    with_harnesses -m pytest tests/harnesses "$@"
}
