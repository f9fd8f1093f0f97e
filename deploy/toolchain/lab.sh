# shellcheck shell=bash
# ./dev lab: the end-to-end suite on Firecracker.

readonly LAB_REPORTING=(-p progress --verbose -o console_output_style=classic)
# Debian packages no client for Connect.
readonly LAB_TESTS=(tests/e2e --ignore tests/e2e/test_connect.py -m lab)
readonly LAB_TIME_SCALE=5
readonly LAB_TIMEOUT_SECONDS=$((6 * 3600))
# Under emulation, the optimizing compiler, a concurrent collector and AVX each cost more than they save.
readonly LAB_JAVA_OPTIONS='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:UseAVX=0 -XX:-UsePerfData'

java_runtime_paths() {
    printf '%s\n' "$JAVA_HOME"/{bin,conf,lib,release}
    # A distribution's JDK keeps its settings in /etc.
    find "$JAVA_HOME"/{conf,lib}/ -type l -lname '/etc/*' ! -xtype l -printf '%l\n'
}

# The emulated host has no network, so it gets all that `up` would otherwise build.
lab_in_emulated_host() {
    local marker=.tools/lab-started temporal path setting options=()
    mkdir -p .tools
    touch $marker
    RAMET_VMM=qemu prepare_virtual_machines
    temporal=$(type -P temporal)
    while IFS= read -r path; do
        options+=(--share "$path")
    done < <(
        printf '%s\n' "$DISTRIBUTION" tests/e2e examples sdk-python/src "$temporal" "$firecracker" "$jailer"
        java_runtime_paths
        # The image build has just touched the entries that it uses.
        find "$RAMET_CACHE/images" -mindepth 1 -maxdepth 1 -newer $marker \( -name 'kernel-*' -o -name 'template.*' \)
    )
    for setting in "PATH=/usr/sbin:/usr/bin:${temporal%/*}" "PYTHONPATH=$PWD/tests/e2e" PYTHONUNBUFFERED=1 RAMET_TEST_{BROWSER,CODEX}=none \
        "JAVA_HOME=$JAVA_HOME" "JAVA_TOOL_OPTIONS=$LAB_JAVA_OPTIONS" "RAMET_SERVER=$RAMET_SERVER" \
        "RAMET_CACHE=$RAMET_CACHE" "RAMET_VMM=${RAMET_VMM:-firecracker}" "RAMET_FIRECRACKER=$firecracker" "RAMET_JAILER=$jailer" \
        "RAMET_TEST_TIME_SCALE=${RAMET_TEST_TIME_SCALE:-$LAB_TIME_SCALE}"; do
        options+=(--env "$setting")
    done
    say "This host has no working KVM, so Firecracker runs in an emulated host"
    say "The first test takes several minutes there: it starts the server and builds a template"
    # A -m among the arguments replaces the short form's.
    tests/lab/emulated-host.sh "${options[@]}" --directory "$PWD" --timeout $LAB_TIMEOUT_SECONDS -- \
        python -m pytest "${LAB_TESTS[@]}" "${LAB_REPORTING[@]}" "$@"
}

dev_lab() {
    if kvm_works; then
        need_host_programs
        RAMET_VMM=firecracker offer_firecracker
    fi
    firecracker_found || fail "./dev lab needs firecracker and jailer: put them on PATH, or $FIRECRACKER_REMEDY"
    if kvm_works; then
        RAMET_VMM=firecracker test_e2e "${LAB_REPORTING[@]}" "$@"
    else
        lab_in_emulated_host "$@"
    fi
}
