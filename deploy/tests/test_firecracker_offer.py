"""./dev's offer of Firecracker, with an archive of the release's layout on loopback."""

import os
import pty
import subprocess
from pathlib import Path

import pytest

TOOLCHAIN = Path(__file__).parents[1] / "toolchain"
QUESTION = "[Y/n]"
# The host's own Firecracker, if it has one, must not be found.
SCRIPT = """
    set -euo pipefail
    source "$1/install.sh"
    source "$1/firecracker.sh"
    url=$2 digest=$3 kvm=$4
    type() { [[ -x $tools/bin/$2 ]] && echo "$tools/bin/$2"; }
    kvm_works() { $kvm; }
    firecracker_from_makers() { firecracker_from_archive "$url" "$digest"; }
    offer_firecracker
    if firecracker_found; then "$firecracker" && "$jailer"; fi
    firecracker_obstacle
"""


@pytest.fixture
def offer(tmp_path, publish):
    """Returns the output and the terminal's text. With `typed=None` the input is no terminal."""
    url, pinned = publish(
        {
            f"release-v1.16.1-x86_64/{name}-v1.16.1-x86_64": f"#!/bin/sh\necho {name} ran\n"
            for name in ("firecracker", "jailer")
        }
    )
    environment = {k: v for k, v in os.environ.items() if not k.startswith("RAMET_")}
    environment |= {"RAMET_CACHE": str(tmp_path / "a cache"), "no_proxy": "127.0.0.1"}

    def offer(typed, digest=pinned, kvm="true", **settings):
        keyboard, terminal = pty.openpty()
        with os.fdopen(keyboard, "r+b", buffering=0) as screen:
            screen.write((typed or "").encode())
            result = subprocess.run(
                ["bash", "-c", SCRIPT, "-", TOOLCHAIN, url, digest, kvm],
                env=environment | settings,
                stdin=subprocess.DEVNULL if typed is None else terminal,
                stdout=subprocess.PIPE,
                stderr=terminal,
                text=True,
                timeout=60,
                check=False,
            )
            os.write(terminal, f"exit {result.returncode}\0".encode())
            shown = b""
            while not shown.endswith(b"\0"):
                shown += screen.read(4096)
            os.close(terminal)
        return result.stdout, shown[:-1].decode()

    return offer


def assert_went_on_without(printed, shown):
    assert printed.startswith("firecracker and jailer were not both found: set RAMET_FIRECRACKER")
    assert shown.endswith("exit 0")


def test_yes_installs_both_programs_once(offer):
    first, second = offer("y\n"), offer("")

    assert first[0] == "firecracker ran\njailer ran\n"
    assert QUESTION in first[1]
    assert second == (first[0], "exit 0")


def test_no_is_remembered(offer):
    first, second = offer("n\n"), offer("y\n")

    assert_went_on_without(*first)
    assert_went_on_without(*second)
    assert QUESTION in first[1]
    assert QUESTION not in second[1]


def test_without_a_terminal_nothing_is_asked_or_remembered(offer):
    printed, shown = offer(None)

    assert_went_on_without(printed, shown)
    assert "./dev setup on a terminal" in shown
    assert QUESTION in offer("n\n")[1]


@pytest.mark.parametrize("situation", [{"kvm": "false"}, {"RAMET_VMM": "qemu"}])
def test_no_offer_where_it_would_not_be_used(offer, situation):
    printed, shown = offer("y\n", **situation)

    assert_went_on_without(printed, shown)
    assert QUESTION not in shown


def test_a_wrong_checksum_installs_nothing(offer):
    printed, shown = offer("y\n", digest="0" * 64)

    assert_went_on_without(printed, shown)
    assert "not the pinned" in shown


def test_given_binaries_without_kvm_are_left_to_the_lab(offer):
    printed, _ = offer(None, kvm="false", RAMET_FIRECRACKER="/bin/true", RAMET_JAILER="/bin/true")

    assert printed == "this host has no working KVM: ./dev lab runs it in an emulated host\n"


def test_a_setting_that_names_no_program_is_refused(offer, tmp_path):
    _, shown = offer(None, RAMET_JAILER=str(tmp_path))

    assert f"RAMET_JAILER is {tmp_path}, which is not an executable file" in shown
    assert shown.endswith("exit 1")
