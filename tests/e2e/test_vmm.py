"""The VMM that runs is the one that was asked for, and is confined."""

import re
from pathlib import Path

import pytest

from guest import sh
from host import VMM, status


@pytest.mark.lab
def test_info_names_the_vmm_that_really_runs_and_why(sandbox, host):
    info = sandbox.info()
    program = Path(f"/proc/{host.vmm_pid(sandbox.sandbox_id)}/exe").readlink()
    assert VMM in ("auto", info.vmm)
    assert program.name.startswith(info.vmm)
    assert info.vmm in info.vmm_reason.lower()


@pytest.mark.lab
def test_every_thread_is_under_seccomp_after_a_fork(sandbox, host):
    for each in (sandbox, sandbox.fork()):
        tasks = Path(f"/proc/{host.vmm_pid(each.sandbox_id)}/task").iterdir()
        threads = list(filter(None, (status(int(task.name)) for task in tasks)))
        assert len(threads) > 1
        assert [thread["Name"] for thread in threads if thread["Seccomp"] != ["2"]] == []


# Not for the emulated host: its own kernel avoids the instruction, so its KVM offers none.
def test_the_kernel_avoids_cmpxchg16b_only_where_it_is_emulated_wrongly(sandbox):
    faulty = re.search(r"QEMU [67]\..*emulates", sandbox.info().vmm_reason) is not None
    assert ("cx16" in sh(sandbox, "grep ^flags /proc/cpuinfo").split()) != faulty
    # glibc asks the processor itself, as programs do.
    assert "x86-64-v2 (supported" in sh(sandbox, "/lib64/ld-linux-x86-64.so.2 --help")


@pytest.mark.lab
def test_addresses_are_random_except_under_an_old_emulator_which_can_be_told_otherwise(sandbox):
    def layouts():
        return len({sh(sandbox, "grep libc.so /proc/self/maps") for _ in range(3)})

    is_old = re.search(r"QEMU [67]\..*emulates", sandbox.info().vmm_reason) is not None
    assert layouts() == (1 if is_old else 3)
    sh(sandbox, "echo 2 >/proc/sys/kernel/randomize_va_space")
    assert layouts() == 3
