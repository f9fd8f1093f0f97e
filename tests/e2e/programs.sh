#!/usr/bin/env bash
# Prints the folder of the Debian programs that the tests of template builds need: a registry server, and what goes
# into their images. They are only unpacked, since installing the registry would also start it.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C PATH=$PATH:/usr/sbin:/sbin

readonly PACKAGES=docker-registry,busybox-static,musl-dev,crun
# shellcheck source=deploy/images/parts.sh
source "$(dirname "$0")/../../deploy/images/parts.sh"

unpack() {
    as_root "$builders/debian.sh" extract $PACKAGES | tar -x --no-same-owner -C "$1"
}

open_cache
cached test-programs "$(digest - <<<$PACKAGES)" "the programs for testing builds" unpack
