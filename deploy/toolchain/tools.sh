# shellcheck shell=bash
# Every tool that ./dev needs, with its pins. Each need_ function returns once its tool is on PATH.

# A program or a file, then the package that has it in apt and in dnf.
readonly HOST_PACKAGES='
curl                curl                curl
gcc                 gcc                 gcc
libc.a              libc6-dev           glibc-static
qemu-system-x86_64  qemu-system-x86     qemu-system-x86-core
qemu-img            qemu-utils          qemu-img
qemu-io             qemu-utils          qemu-img
bwrap               bubblewrap          bubblewrap
setpriv             util-linux          util-linux
unshare             util-linux          util-linux
nsenter             util-linux          util-linux
ip                  iproute2            iproute
nft                 nftables            nftables
git                 git                 git-core
openssl             openssl             openssl
mount               mount               util-linux
mmdebstrap          mmdebstrap          mmdebstrap
mke2fs              e2fsprogs           e2fsprogs
cmp                 diffutils           diffutils
cpio                cpio                cpio
xz                  xz-utils            xz
zstd                zstd                zstd
shellcheck          shellcheck          ShellCheck
keyring             debian-archive-keyring debian-keyring
certificates        ca-certificates     ca-certificates'

host_has() {
    case $1 in
    libc.a) [[ $(gcc -print-file-name=libc.a 2>/dev/null) == /* ]] ;;
    keyring) [[ -f ${RAMET_DEBIAN_KEYRING:-/usr/share/keyrings/debian-archive-keyring.gpg} ]] ;;
    certificates) [[ -f /etc/ssl/certs/ca-certificates.crt || -d /etc/pki/ca-trust ]] ;;
    *) has "$1" ;;
    esac
}

missing_host_packages() {
    local item apt dnf
    while read -r item apt dnf; do
        [[ -z $item ]] || host_has "$item" || if has apt-get; then echo "$apt"; else echo "$dnf"; fi
    done <<<"$HOST_PACKAGES" | sort -u
}

need_host_programs() {
    local missing
    mapfile -t missing < <(missing_host_packages)
    ((${#missing[@]} > 0)) || return 0
    if has apt-get; then
        apt_install "${missing[@]}"
    elif has dnf; then
        dnf_install "${missing[@]}"
    else
        fail "this machine has neither apt nor dnf: install its equivalents of ${missing[*]}"
    fi
}

browser_found() {
    local name
    for name in chromium chromium-browser google-chrome; do
        # Ubuntu's is a wrapper for a snap, which cannot use the tests' folders.
        has "$name" && [[ $(type -P "$name") != /snap/* ]] && ! grep -qsI /snap/bin "$(type -P "$name")" &&
            export RAMET_TEST_BROWSER=$name && return
    done
    return 1
}
# Debian and Fedora have the package. Where there is none, the one test that needs it is skipped.
need_browser() {
    [[ -n ${RAMET_TEST_BROWSER:-} ]] || browser_found || { from_system 114.0 chromium chromium && browser_found; } || {
        say "No Chromium is on offer here, so the browser test is skipped. RAMET_TEST_BROWSER can name Chrome."
        export RAMET_TEST_BROWSER=none
    }
}

java_found() { JAVA_HOME=$(deploy/src/distribution/libexec/find-java javac) && export JAVA_HOME; }
java_from_system() { from_system 25.0 openjdk-25-jdk-headless java-25-openjdk-devel; }
java_from_conda() { from_conda openjdk=25 java; }
java_from_makers() {
    from_archive jdk-25.0.4 \
        https://github.com/adoptium/temurin25-binaries/releases/download/jdk-25.0.4%2B7/OpenJDK25U-jdk_x64_linux_hotspot_25.0.4_7.tar.gz \
        e58fcdcd637b25c03ca84cbbcefc70d11efb8f4b4cbd05decc9f661769d77f94 jdk-25.0.4+7/bin java
}
need_java() { provide "JDK 25" java_found java_from_{system,conda,makers}; }

# Maven's conda package is passed over, because it brings a second JDK.
maven_found() { version_at_least 3.8.7 mvn --batch-mode --version; }
maven_from_system() { from_system 3.8.7 maven maven; }
maven_from_makers() {
    from_archive maven-3.9.16 \
        https://archive.apache.org/dist/maven/maven-3/3.9.16/binaries/apache-maven-3.9.16-bin.tar.gz \
        80ffca22aed9e8b9713a232f3394fd81d7f20322df75efdb2b047dbd3e3a23bb apache-maven-3.9.16/bin mvn
}
need_maven() {
    need_java
    provide "Maven 3.8.7 or later" maven_found maven_from_{system,makers}
}

readonly RUST_PROGRAMS=(cargo cargo-clippy cargo-fmt clippy-driver rustc rustdoc rustfmt)
rust_found() {
    version_at_least 1.85 rustc --version && cargo clippy --version &>/dev/null && cargo fmt --version &>/dev/null
}
rust_from_system() { from_system 1.85 'rustc cargo rust-clippy rustfmt' 'rust cargo clippy rustfmt'; }
rust_from_conda() { from_conda rust=1.94 "${RUST_PROGRAMS[@]}"; }
rust_from_makers() {
    local version=1.94.1 target=x86_64-unknown-linux-gnu rustup=$tools/rustup
    mkdir -p "$rustup" &&
        download https://static.rust-lang.org/rustup/archive/1.29.0/$target/rustup-init \
            4acc9acc76d5079515b46346a485974457b5a79893cfb01112423c89aeb5aa10 "$rustup/rustup-init" &&
        chmod +x "$rustup/rustup-init" &&
        RUSTUP_HOME=$rustup CARGO_HOME=$rustup/cargo RUSTUP_INIT_SKIP_PATH_CHECK=yes "$rustup/rustup-init" -y \
            --no-modify-path --profile minimal --component clippy,rustfmt --default-toolchain $version &&
        link_programs "$rustup/toolchains/$version-$target/bin" "${RUST_PROGRAMS[@]}"
}
need_rust() { provide "Rust 1.85 or later, with clippy and rustfmt" rust_found rust_from_{system,conda,makers}; }

# Not by version: conda-forge's build calls itself 0.0.0.
temporal_found() { temporal server start-dev --help &>/dev/null; }
temporal_from_conda() { from_conda temporalio-cli=1.7.0 temporal; }
temporal_from_makers() {
    from_archive temporal-1.7.0 \
        https://github.com/temporalio/cli/releases/download/v1.7.0/temporal_cli_1.7.0_linux_amd64.tar.gz \
        8b5de72e622f4ae062d0d5d948ca398de6212d63b2f25766a1cb810a3dc2d0ed . temporal
}
need_temporal() { provide "the Temporal CLI" temporal_found temporal_from_{conda,makers}; }

nbd_client_found() { has nbd-client; }
nbd_client_from_system() { from_system 3.17 nbd-client nbd; }
need_nbd_client() { provide nbd-client nbd_client_found nbd_client_from_system; }

fio_found() { has fio && [[ $(fio --enghelp=nbd 2>/dev/null) == *uri* ]]; }
fio_from_system() { from_system 3.16 fio 'fio fio-engine-nbd'; }
need_fio() { provide "fio, with its nbd engine" fio_found fio_from_system; }

node_found() { version_at_least 20.19 node --version && has npm; }
node_from_system() { from_system 20.19 'nodejs npm' 'nodejs npm'; }
node_from_conda() { from_conda nodejs=22 node npm npx; }
node_from_makers() {
    from_archive node-22.22.0 https://nodejs.org/dist/v22.22.0/node-v22.22.0-linux-x64.tar.gz \
        c33c39ed9c80deddde77c960d00119918b9e352426fd604ba41638d6526a4744 node-v22.22.0-linux-x64/bin node npm npx
}
need_node() { provide "Node.js 20.19 or later" node_found node_from_{system,conda,makers}; }

# It runs only in a guest, for the test of examples/coding_agent.py, which names the same version.
readonly CODEX_VERSION=0.177.3 CODEX_SHA256=1f073be2c74e5e2377e7e0590ba428b1638f38e22939bc1796f8d9040187c008
codex=$tools/codex-$CODEX_VERSION
codex_found() { [[ -x $codex/bin/codex ]]; }
codex_from_npm() {
    local partial=$codex.partial
    say "Downloading Codex $CODEX_VERSION with npm"
    rm -rf "$codex" "$partial" && mkdir "$partial" &&
        (cd "$partial" && archive=$(npm pack --silent "@openai/codex@$CODEX_VERSION-linux-x64") &&
            sha256sum --check --quiet <<<"$CODEX_SHA256  $archive" && tar -xzf "$archive" --no-same-owner) &&
        mv "$partial/package/vendor/x86_64-unknown-linux-musl" "$codex" &&
        rm -rf "$partial"
}
need_codex() {
    [[ -z ${RAMET_TEST_CODEX:-} ]] || return 0
    codex_found || need_node
    provide "Codex $CODEX_VERSION" codex_found codex_from_npm
    export RAMET_TEST_CODEX=$codex
}

python_found() {
    for base_python in python3 /usr/bin/python3 python3.{14,13,12,11,10}; do
        "$base_python" -c 'import ensurepip, sys, venv; sys.exit(sys.version_info < (3, 10))' 2>/dev/null && return
    done
    return 1
}
python_from_system() { from_system 3.10 python3-venv python3; }
python_from_conda() { from_conda python=3.12 python3.12; }

# The SDK is installed from this checkout, so the environment belongs to the checkout and not to the cache.
venv=$PWD/.tools/venv
python=$venv/bin/python

need_python() {
    local inputs
    inputs=$(cat - sdk-python/requirements-dev.txt sdk-python/pyproject.toml <<<"$PWD" | sha256sum)
    [[ -x $python && -f $venv/inputs && $(<"$venv/inputs") == "$inputs" ]] && return
    provide "Python 3.10 or later, with venv" python_found python_from_{system,conda}
    say "Installing the SDK and the Python tools into $venv"
    "$base_python" -m venv --clear "$venv"
    "$python" -m pip install --quiet --disable-pip-version-check \
        --requirement sdk-python/requirements-dev.txt --editable ./sdk-python
    echo "$inputs" >"$venv/inputs"
}

dev_setup() {
    need_host_programs
    need_maven
    need_rust
    need_temporal
    need_python
    need_node
    offer_firecracker
    say "Every tool is installed"
}
