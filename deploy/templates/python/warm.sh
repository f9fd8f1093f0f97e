#!/bin/sh
set -eu

scratch=$(mktemp -d)
(
    cd "$scratch"
    python -c 'import asyncio, http.server, json, subprocess, urllib.request'
    printf 'def test_warm():\n    assert 1 + 1 == 2\n' >test_warm.py
    pytest --quiet >/dev/null
)
rm -rf "$scratch"
