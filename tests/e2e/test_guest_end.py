"""A guest that ends by itself reads as failed, and says why."""

import re
import subprocess
from pathlib import Path

import pytest

from guest import MIB, sh
from host import VMM, status
from ramet import SandboxFailed


def end_with(sandbox, sysrq_key):
    with pytest.raises(SandboxFailed):
        sandbox.exec(f"echo {sysrq_key} >/proc/sysrq-trigger; sleep 600")
    assert sandbox.info().state == "failed"
    return sandbox.info().reason


@pytest.mark.lab
def test_power_off(sandbox):
    assert "shut" in end_with(sandbox, "o")


@pytest.mark.lab
def test_kernel_panic(sandbox):
    reason = end_with(sandbox, "c")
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
