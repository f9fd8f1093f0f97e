"""The parts of the image build that need neither root nor a mirror."""

import os
import subprocess
from pathlib import Path

IMAGES = Path(__file__).parents[1] / "images"


def test_the_initramfs_is_reproducible_and_cpio_reads_it(tmp_path):
    agent, modules = tmp_path / "an agent", tmp_path / "some modules"
    agent.write_bytes(b"\x7fELF\0")
    modules.mkdir()
    (modules / "02-b.ko").write_bytes(b"second!")
    (modules / "01-a.ko").write_bytes(b"first")

    subprocess.run([IMAGES / "initramfs.sh", agent, modules, tmp_path / "one"], check=True)
    os.utime(agent, (1, 1))
    subprocess.run([IMAGES / "initramfs.sh", agent, modules, tmp_path / "two"], check=True)

    archive = (tmp_path / "one").read_bytes()
    assert archive == (tmp_path / "two").read_bytes()
    listing = subprocess.check_output(["cpio", "-tv"], input=archive).decode().splitlines()
    assert [(line.split()[0], line.split()[-1]) for line in listing] == [
        ("drwxr-xr-x", "dev"),
        ("crw-------", "dev/console"),
        ("-rwxr-xr-x", "init"),
        ("drwxr-xr-x", "modules"),
        ("-rw-r--r--", "modules/01-a.ko"),
        ("-rw-r--r--", "modules/02-b.ko"),
    ]
    contents = subprocess.check_output(["cpio", "-i", "--to-stdout"], input=archive)
    assert contents == b"\x7fELF\0firstsecond!"


def cached(cache, digit, builder='echo whole >"$1/file"'):
    script = f"""
        set -euo pipefail
        shopt -s inherit_errexit
        source "$1"
        builder() {{ {builder}; }}
        open_cache
        entry=$(cached part {digit * 64} "the part" builder)
        cat "$entry/file"
    """
    command = ["bash", "-c", script, "-", IMAGES / "cache.sh"]
    environment = {**os.environ, "RAMET_CACHE": str(cache)}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def test_a_failed_build_is_not_kept_and_a_good_one_is_not_repeated(tmp_path):
    cache = tmp_path / "a cache"

    assert cached(cache, "a", 'echo half >"$1/file"; false; true').returncode == 1
    assert cached(cache, "a").stdout == "whole\n"
    assert cached(cache, "a", "false").stdout == "whole\n"


def test_the_least_recently_used_build_is_pruned(tmp_path):
    cache = tmp_path / "a cache"
    for digit in "abac":
        assert cached(cache, digit).returncode == 0

    kept = sorted(entry.name for entry in (cache / "images").iterdir())
    assert kept == ["part-" + "a" * 32, "part-" + "c" * 32]
