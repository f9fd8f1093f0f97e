"""./dev's pinned downloads, against a server on loopback."""

import os
import subprocess
from pathlib import Path

import pytest

INSTALL = Path(__file__).parents[1] / "toolchain" / "install.sh"


@pytest.fixture
def release(publish):
    """The URL and the SHA-256 of an archive that holds the program `tool`."""
    return publish({"tool-1/bin/tool": "#!/bin/sh\necho tool 1.10.2\n"})


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "a cache"


def provide(cache, url, digest, minimum="1.9"):
    script = """
        set -euo pipefail
        source "$1"
        url=$2 digest=$3 minimum=$4
        found() { version_at_least "$minimum" tool; }
        fetch() { from_archive tool-1 "$url" "$digest" tool-1/bin tool; }
        provide "the tool" found false fetch
        tool
    """
    return subprocess.run(
        ["bash", "-c", script, "-", INSTALL, url, digest, minimum],
        env={**os.environ, "RAMET_CACHE": str(cache), "no_proxy": "127.0.0.1"},
        capture_output=True,
        text=True,
        check=False,
    )


def files_in(cache):
    return [path for path in cache.rglob("*") if not path.is_dir()]


def test_a_release_is_installed_once(cache, release):
    first, second = provide(cache, *release), provide(cache, *release)

    assert (first.returncode, first.stdout) == (0, "tool 1.10.2\n")
    assert "Downloading" in first.stderr
    assert (second.returncode, second.stdout, second.stderr) == (0, "tool 1.10.2\n", "")


def test_a_wrong_checksum_installs_nothing(cache, release):
    url, digest = release
    result = provide(cache, url, "0" * 64)

    assert result.returncode == 1
    assert f"has SHA-256 {digest}, not the pinned {'0' * 64}" in result.stderr
    assert files_in(cache) == []


def test_a_missing_release_installs_nothing(cache, release):
    url, digest = release
    result = provide(cache, url + ".gone", digest)

    assert result.returncode == 1
    assert "could not install the tool" in result.stderr
    assert files_in(cache) == []


def test_a_version_that_is_too_old_does_not_count(cache, release):
    result = provide(cache, *release, minimum="1.11")

    assert (result.returncode, result.stdout) == (1, "")
