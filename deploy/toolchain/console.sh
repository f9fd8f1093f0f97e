# shellcheck shell=bash
# The console's build and checks. Maven knows nothing of it, so Java's tests need no Node.

need_console_packages() {
    local inputs
    need_node
    inputs=$(cat console/package{,-lock}.json | sha256sum)
    is_current console/node_modules/.ramet "$inputs" && return
    say "Installing the console's packages"
    (cd console && npm ci --loglevel=error)
    touch console/node_modules/.ramet
    echo "$inputs" >console/node_modules/.ramet.inputs
}

build_console() {
    local inputs
    inputs=$(fingerprint console/{src,index.html,vite.config.ts,package-lock.json})
    is_current console/dist "$inputs" && return
    need_console_packages
    say "Building the console"
    rm -f console/dist.inputs
    (cd console && npm run --silent build)
    echo "$inputs" >console/dist.inputs
}

add_console_to_distribution() {
    local target=$DISTRIBUTION/share/console
    build_console
    # Every asset has its digest in its name, and so reaches the index.
    cmp --silent console/dist/index.html "$target/index.html" && return
    rm -rf "$target" "$target.partial"
    cp -r console/dist "$target.partial"
    mv "$target.partial" "$target"
}

format_console() {
    need_console_packages
    (cd console && npm run --silent format)
}

# test_console [PLAYWRIGHT_ARGUMENT...]: arguments select browser tests, and leave out the static checks.
test_console() {
    local -x RAMET_VMM=${RAMET_VMM:-qemu}
    local asked_for=${RAMET_TEST_BROWSER:-}
    need_console_packages
    if (($# == 0)); then
        say "The console: tsc, ESLint and Prettier"
        (cd console && npm run --silent check)
    fi
    need_browser
    if [[ $RAMET_TEST_BROWSER == none ]]; then
        [[ $asked_for == none ]] || fail "the console's tests need Chromium: install it, or set RAMET_TEST_BROWSER=none"
        say "The console's browser tests were not run, as RAMET_TEST_BROWSER=none asks."
        return
    fi
    prepare_virtual_machines
    say "The console in Chromium, on real virtual machines"
    python_as_root "Running virtual machines" console/tests/run.py "$@"
}
