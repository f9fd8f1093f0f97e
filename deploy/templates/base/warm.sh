#!/bin/sh
set -eu

scratch=$(mktemp -d)
(
    cd "$scratch"
    /bin/true
    bash -c 'ls -l / | grep bin | sed s/bin// | sort | head -n 1 | cat' >/dev/null
    curl --version >/dev/null
    git init --quiet
    echo warm >file
    git add file
    git commit --quiet --message warm
    git status --short
)
rm -rf "$scratch"
