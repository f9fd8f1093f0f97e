"""What only Firecracker has: its jailer, and a disk on one of the kernel's NBD devices."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from guest import MIB, sh
from ramet import RametError
from stack import wait_until

pytestmark = [pytest.mark.firecracker, pytest.mark.lab]

BLOCK_BYTES = 4096
# Near the end of the default disk, where the file system keeps nothing.
SPARE_BLOCK = 4000 * MIB // BLOCK_BYTES
# Both go past the guest's cache, and neither flushes the host's.
READ_BLOCK = f"dd if=/dev/vda bs={BLOCK_BYTES} skip={SPARE_BLOCK} count=1 iflag=direct"
WRITE_BLOCK = f"dd of=/dev/vda bs={BLOCK_BYTES} seek={SPARE_BLOCK} iflag=fullblock oflag=direct"


def device_of(host, sandbox):
    """The one device whose backend is this sandbox's directory."""
    [device] = (path for path, owner in host.nbd_devices().items() if owner == sandbox.sandbox_id)
    return device


def read_block(sandbox):
    return sandbox.exec(READ_BLOCK, check=True).stdout_bytes


def test_the_given_binary_runs_in_its_jail(sandbox, host):
    given = Path(os.environ.get("RAMET_FIRECRACKER") or shutil.which("firecracker"))
    process = Path(f"/proc/{host.vmm_pid(sandbox.sandbox_id)}")
    is_the_same_program = (process / "exe").read_bytes() == given.read_bytes()
    assert is_the_same_program
    jail = host.vm_folder(sandbox.sandbox_id) / "firecracker" / "vm" / "root"
    assert (process / "root").samefile(jail)


def test_failed_flush_fails_the_capture(client, host, sandbox):
    sh(sandbox, WRITE_BLOCK, stdin=os.urandom(BLOCK_BYTES))
    subprocess.run(["nbd-client", "-d", device_of(host, sandbox)], check=True)

    with pytest.raises(RametError, match=r"(?i)flush"):
        sandbox.fork()

    assert client.list(parent_id=sandbox.sandbox_id) == []
    wait_until(lambda: host.vm_ids() <= {sandbox.sandbox_id}, "the failed fork to be undone")
    sandbox.destroy()
    assert sandbox.info().state == "destroyed"
    wait_until(lambda: not host.holdings(), "the host to clean up")


def test_churned_devices_neither_leak_nor_show_earlier_data(client, host):
    for round_number in range(12):
        with client.sandbox() as sandbox:
            assert device_of(host, sandbox).is_block_device()
            assert read_block(sandbox) == bytes(BLOCK_BYTES)
            marker = os.urandom(BLOCK_BYTES)
            # Every other device is released with the marker still dirty in the host's cache.
            sh(sandbox, WRITE_BLOCK + (" conv=fsync" if round_number % 2 else ""), stdin=marker)
            assert read_block(sandbox) == marker
        wait_until(lambda: not host.nbd_devices(), "the device to be released")
