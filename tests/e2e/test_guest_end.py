"""A guest that ends by itself reads as failed, and says why."""

import re
import subprocess
from pathlib import Path

import pytest

from guest import MIB, sh
from host import VMM, status
from ramet import SandboxFailed

# reboot(2) with its two magic numbers, as `poweroff -f` and `halt -f` call it.
POWER_OFF = "perl -e 'syscall(169, 0xfee1dead, 0x28121969, 0x4321fedc)'"
HALT = "perl -e 'syscall(169, 0xfee1dead, 0x28121969, 0xcdef0123)'"


def sysrq(key):
    return f"echo {key} >/proc/sysrq-trigger"


def end_with(sandbox, command):
    with pytest.raises(SandboxFailed):
        sandbox.exec(f"{command}; sleep 600")
    assert sandbox.info().state == "failed"
    return sandbox.info().reason


@pytest.mark.lab
@pytest.mark.parametrize("command", [POWER_OFF, HALT], ids=["power-off", "halt"])
def test_shutdown(sandbox, command):
    assert "shut" in end_with(sandbox, command)


@pytest.mark.skipif(VMM != "qemu", reason="A known limit: see Power-off in docs/firecracker.md")
def test_power_off_by_sysrq(sandbox):
    assert "shut" in end_with(sandbox, sysrq("o"))


@pytest.mark.lab
def test_kernel_panic(sandbox):
    reason = end_with(sandbox, sysrq("c"))
    assert "crashed" in reason
    if VMM == "qemu":
        assert "Kernel panic - not syncing: sysrq triggered crash" in reason


@pytest.mark.skipif(VMM != "qemu", reason="Firecracker's guests have no console log")
def test_full_console_log_harms_nothing(host, sandbox):
    pid = host.vmm_pid(sandbox.sandbox_id)
    console = host.vm_folder(sandbox.sandbox_id) / "jail" / "console"
    limit = re.search(r"Max file size +(\d+)", Path(f"/proc/{pid}/limits").read_text())
    assert int(limit[1]) <= 2 * MIB
    # The serial port is too slow to reach that here.
    uid = int(status(pid)["Uid"][0])
    subprocess.run(["prlimit", f"--pid={pid}", "--fsize=1024"], user=uid, group=uid, check=True)

    sh(sandbox, "seq 3000 >/dev/console")

    assert console.stat().st_size == 1024
    assert sh(sandbox, "echo alive") == "alive"
