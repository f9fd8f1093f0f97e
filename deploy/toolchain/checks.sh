# shellcheck shell=bash
# ./dev test and ./dev fmt.

test_lint() {
    need_maven
    need_rust
    need_python
    say "shellcheck"
    # dev's files are checked as the one program that they are.
    shellcheck --external-sources --check-sourced dev .ci/run deploy/src/distribution/{bin,libexec}/* \
        deploy/images/*.sh deploy/templates/*/*.sh deploy/containers/*.sh tests/{e2e,install,kubernetes,lab}/*.sh tests/lab/root/*.sh
    say "ruff"
    "$python" -m ruff check .
    "$python" -m ruff format --check .
    say "mypy"
    MYPYPATH=sdk-python/src/ramet/_interpreter "$python" -m mypy --strict api/src/main/resources/dev/ramet/api/e2b/contexts.py
    MYPYPATH=tests/e2e:tests/cluster "$python" -m mypy --strict --exclude 'tests/soak/tests|ramet/(harbor|inspect_ai)/|bench/samples.py' \
        sdk-python/src examples bench tests/soak
    say "buf"
    "$venv/bin/buf" lint proto/src/main/protobuf --path proto/src/main/protobuf/ramet/v1
    say "rustfmt and clippy"
    guest_cargo fmt --check
    guest_cargo clippy --locked --all-targets -- -D warnings
    say "Spotless"
    maven --quiet spotless:check
}

test_guest() {
    need_rust
    say "Guest agent tests"
    guest_cargo test --locked "$@"
}

# test_python FOLDER [PYTEST_ARGUMENT...]
test_python() {
    need_python
    say "Tests in $1"
    "$python" -m pytest "$@"
}

test_java() {
    need_temporal
    need_postgres
    need_s3
    build_agent
    say "Java build and tests"
    package_distribution verify
}

# test_module MODULE [MAVEN_ARGUMENT...]: builds the modules that it needs, without running their tests.
test_module() {
    local selection=()
    [[ -d $1/src/test/java ]] || fail "$1 has no tests"
    need_maven
    need_temporal
    need_s3
    need_postgres
    [[ $* == *-Dtest=* ]] || selection=("-Dtest=$(find "$1/src/test/java" -name '*Test.java' -printf '%P,')")
    say "Tests in $1"
    maven --projects "$1" --also-make -Dsurefire.failIfNoSpecifiedTests=false "${selection[@]}" "${@:2}" test |
        awk '{ print; fflush() } /Tests run: [1-9]/ { ran = 1 } END { exit !ran }' ||
        fail "the tests of $1 failed, or none was selected"
}

test_e2e() {
    local -x RAMET_VMM=${RAMET_VMM:-qemu} RAMET_TEST_PROGRAMS
    [[ $RAMET_VMM != firecracker ]] || need_nbd_client
    need_browser
    need_codex
    prepare_virtual_machines
    RAMET_TEST_PROGRAMS=$(bash tests/e2e/programs.sh)
    say "End-to-end tests on real virtual machines, with RAMET_VMM=$RAMET_VMM"
    python_as_root "Running virtual machines" -m pytest -p no:cacheprovider tests/e2e "$@"
}

test_cluster() {
    local -x RAMET_VMM=${RAMET_VMM:-qemu}
    need_postgres
    need_s3
    prepare_virtual_machines
    say "A cluster of three hosts, each in a network namespace"
    python_as_root "Running virtual machines" -m pytest tests/cluster "$@"
}

# In a subshell, for the trap.
test_install() (
    prepare_virtual_machines
    say "The SDK and the server, installed outside the checkout"
    folder=$(mktemp -d)
    trap 'rm -rf "$folder"' EXIT
    tests/install/install.sh "$python" "$DISTRIBUTION" "$folder"
    as_root "Running virtual machines" env "PATH=$PATH" "JAVA_HOME=$JAVA_HOME" "RAMET_CACHE=$RAMET_CACHE" RAMET_VMM=qemu \
        unshare --mount --net tests/install/run.sh "$folder"
)

# The seed is fixed, so that two commits meet the same faults.
test_soak() {
    test_python tests/soak
    dev_soak --short --seed 1 "$@"
}

test_everything() {
    local obstacle
    obstacle=$(firecracker_obstacle)
    test_lint
    test_python deploy/tests
    test_python sdk-python/tests
    test_guest
    test_java
    RAMET_VMM=qemu test_console
    RAMET_VMM=qemu test_e2e
    RAMET_VMM=qemu test_cluster
    test_e2b
    RAMET_VMM=qemu test_harnesses
    test_install
    test_kubernetes
    RAMET_VMM=qemu test_soak
    [[ -n $obstacle ]] || RAMET_VMM=firecracker test_e2e
    say "Every check ${obstacle:+that ran }passed, in $((SECONDS / 60)) min $((SECONDS % 60)) s"
    [[ -z $obstacle ]] || say "The Firecracker suite was not run, because $obstacle."
}

dev_test() {
    local part=${1:-} module
    part=${part%/}
    module=$part
    [[ -f $module/pom.xml ]] || module=tests/$part
    [[ $part =~ ^(|lint|guest|sdk-python|scripts|e2e|console|cluster|e2b|harnesses|install|kubernetes|soak)$ || -f $module/pom.xml ]] ||
        fail "there is no part '$part': choose lint, guest, sdk-python, scripts, e2e, console, cluster, e2b, harnesses, install, kubernetes, soak, or a Maven module such as pager"
    [[ $part == sdk-python ]] || need_host_programs
    case $part in
    '') test_everything ;;
    lint) test_lint ;;
    guest) test_guest "${@:2}" ;;
    sdk-python) test_python sdk-python/tests "${@:2}" ;;
    scripts) test_python deploy/tests "${@:2}" ;;
    e2e) test_e2e "${@:2}" ;;
    console) test_console "${@:2}" ;;
    cluster) test_cluster "${@:2}" ;;
    e2b) test_e2b "${@:2}" ;;
    harnesses) test_harnesses "${@:2}" ;;
    install) test_install ;;
    kubernetes) test_kubernetes "${@:2}" ;;
    soak) test_soak "${@:2}" ;;
    *) test_module "$module" "${@:2}" ;;
    esac
}

dev_fmt() {
    need_host_programs
    need_maven
    need_rust
    need_python
    maven --quiet spotless:apply
    guest_cargo fmt
    "$python" -m ruff check --quiet --select I --fix .
    "$python" -m ruff format .
    format_console
}
