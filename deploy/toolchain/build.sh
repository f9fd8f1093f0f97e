# shellcheck shell=bash
# Builds, each skipped while its inputs are as they were.

readonly AGENT=guest/target/x86_64-unknown-linux-gnu/release/ramet-guest
readonly DISTRIBUTION=$PWD/deploy/target/ramet
export RAMET_SERVER=$DISTRIBUTION/bin/ramet-server

# Keeps warnings, errors, each module's name and the test counts.
maven() {
    mvn --batch-mode --no-transfer-progress "$@" 2>&1 |
        sed -u -E 's/\x1b\[0?m//g; /^\[INFO\]/ { /Building .*\[[0-9]+\/[0-9]+\]|Tests run:|BUILD / !d }'
}

# These would move the agent, or replace the flag that makes it static.
guest_cargo() {
    (cd guest && unset CARGO_TARGET_DIR CARGO_BUILD_TARGET RUSTFLAGS CARGO_ENCODED_RUSTFLAGS && cargo "$@")
}

fingerprint() {
    find "$@" -type f -printf '%p %s %T@\n' | LC_ALL=C sort | sha256sum
}

# is_current OUTPUT FINGERPRINT
is_current() {
    [[ -e $1 && -f $1.inputs && $(<"$1.inputs") == "$2" ]]
}

build_agent() {
    local inputs
    inputs=$(fingerprint guest/{src,.cargo,Cargo.toml,Cargo.lock,build.rs} proto/src)
    is_current "$AGENT" "$inputs" && return
    need_rust
    say "Building the guest agent"
    guest_cargo build --release --locked
    echo "$inputs" >"$AGENT.inputs"
}

distribution_inputs() {
    fingerprint pom.xml .mvn ./*/pom.xml ./*/src/main deploy/{src/distribution,images,templates} "$AGENT" \
        sdk-python/src/ramet/_interpreter/*.py
}

# package_distribution MAVEN_ARGUMENT...
package_distribution() {
    local inputs
    inputs=$(distribution_inputs)
    need_maven
    rm -f "$DISTRIBUTION.inputs"
    maven "$@"
    echo "$inputs" >"$DISTRIBUTION.inputs"
}

build_java_benchmarks() {
    local inputs jar=bench/micro/target/benchmarks.jar
    need_java
    inputs=$(fingerprint pom.xml .mvn {blockstore,pager,bench/micro}/{pom.xml,src/main})
    is_current "$jar" "$inputs" && return
    need_maven
    say "Building the Java benchmarks"
    maven --projects bench/micro --also-make -Dmaven.test.skip=true package
    echo "$inputs" >"$jar.inputs"
}

dev_build() {
    need_host_programs
    need_java
    build_agent
    if ! is_current "$DISTRIBUTION" "$(distribution_inputs)"; then
        say "Building the server (the first build also downloads its libraries)"
        package_distribution --projects deploy --also-make -Dmaven.test.skip=true package
    fi
    add_console_to_distribution
}
