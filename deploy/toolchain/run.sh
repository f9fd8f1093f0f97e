# shellcheck shell=bash
# The commands that run the server.

# Builds the images now, as the user, so that no test or benchmark pays for them.
prepare_virtual_machines() {
    dev_build
    need_temporal
    need_python
    "$RAMET_SERVER" hostd doctor || fail "this host cannot run virtual machines: mend what is reported above"
    build_images
}

build_images() {
    bash "$DISTRIBUTION/share/images/build.sh" "$AGENT" .tools/images
}

# python_as_root REASON PYTHON_ARGUMENT...
python_as_root() {
    local name settings=("PATH=$venv/bin:$PATH" "PYTHONPATH=$PWD/tests/e2e:$PWD/tests/cluster:$PWD/tests" PYTHONDONTWRITEBYTECODE=1)
    for name in JAVA_HOME RAMET_{SERVER,CACHE,VMM,FIRECRACKER,JAILER,TEST_{TIME_SCALE,BROWSER,CODEX,PROGRAMS}}; do
        [[ -z ${!name:-} ]] || settings+=("$name=${!name}")
    done
    as_root "$1" env "${settings[@]}" python "${@:2}"
}

dev_up() {
    need_host_programs
    offer_firecracker
    dev_build
    need_temporal
    "$RAMET_SERVER" up
}

# Stopping must work while the sources do not compile.
dev_down() {
    [[ -x $RAMET_SERVER ]] || dev_build
    "$RAMET_SERVER" down
}

dev_demo() {
    local status=0
    need_host_programs
    need_python
    dev_up
    say "Running examples/best_of_n.py"
    # The example is for the server just started, whatever other server this shell is set up for.
    env -u RAMET_URL -u RAMET_API_KEY "$python" examples/best_of_n.py "$@" || status=$?
    cat <<NEXT

The server is still up.
  The console, signed in:     $("$RAMET_SERVER" console)
  A Python that has the SDK:  source ${venv@Q}/bin/activate
  Or add it to your own:      pip install ./sdk-python
  Try it:                     python -c 'from ramet import Ramet; print(Ramet().sandbox().exec("uname -a").stdout)'
  URL and key, for curl:      eval "\$(deploy/target/ramet/bin/ramet-server env)"
  Stop it:                    ./dev down
NEXT
    return $status
}

# run_benchmark SCRIPT [ARGUMENT...]: those that start no virtual machine run as the user.
run_benchmark() {
    case $1 in
    bench/micro.py) need_host_programs ;;
    bench/samples.py)
        with_harnesses "$@"
        return
        ;;
    bench/nbd.py)
        dev_build
        need_fio
        build_images
        ;;
    bench/cluster.py)
        need_postgres
        need_s3
        build_java_benchmarks
        ;&
    *)
        prepare_virtual_machines
        say "Running $1"
        python_as_root "Running virtual machines" "$@"
        return
        ;;
    esac
    need_python
    build_java_benchmarks
    say "Running $1"
    PYTHONPATH=$PWD/tests/e2e:$PWD/tests "$python" "$@"
}

dev_bench() {
    local scripts script status=0
    # The folder also holds modules that the benchmarks share.
    mapfile -t scripts < <(grep -l '^if __name__ == "__main__"' bench/*.py)
    if (($# > 0)); then
        [[ " ${scripts[*]} " == *" bench/$1.py "* ]] ||
            fail "there is no benchmark '$1': choose from $(basename -s .py "${scripts[@]}" | xargs)"
        # Made as the user, who can then delete what root writes there.
        mkdir -p bench/results
        run_benchmark "bench/$1.py" "${@:2}"
        return
    fi
    # One that misses a target stops no other.
    for script in "${scripts[@]}"; do
        ./dev bench "$(basename -s .py "$script")" || status=1
    done
    return $status
}

dev_soak() {
    local -x RAMET_VMM=${RAMET_VMM:-qemu}
    [[ $RAMET_VMM != firecracker ]] || need_nbd_client
    prepare_virtual_machines
    mkdir -p tests/soak/results
    say "Soaking, with RAMET_VMM=$RAMET_VMM"
    python_as_root "Running virtual machines and mounting their disks" -m soak "$@"
}
