"""A sandbox that comes from a pool is like any other, and nobody sees another's in it."""

import os
import signal
from contextlib import suppress

import pytest

from guest import DROP_CACHES, digest, sh, write_random
from internet import ECHO_PORT
from ramet import Egress
from stack import wait_until


@pytest.fixture
def ready(stack, client, host):
    """Fills the pools for the default template alone, and gives the warm VMs' folders."""
    stack.collect_garbage()
    client.sandbox().destroy()
    wait_until(lambda: host.pools_are_at_rest(warm=2, spare=2), "the pools to fill")
    return host.standbys("warm")


@pytest.mark.lab
def test_creates_take_warm_vms_and_forks_take_spare_vmms(client, host, ready):
    spares = host.standbys("spare")
    first, second = client.sandbox(), client.sandbox()
    expected = write_random(first, "data", 1)
    child = first.fork()

    assert {host.vm_folder(each.sandbox_id) for each in (first, second)} == ready
    assert host.vm_folder(child.sandbox_id) in spares
    family = (first, second, child)
    assert [sh(each, "hostname") for each in family] == [each.sandbox_id for each in family]
    assert len({sh(each, "head -c 16 /dev/urandom | md5sum") for each in family}) == 3
    assert second.exec(["test", "-e", "data"]).exit_code == 1
    sh(child, DROP_CACHES)
    assert digest(child, "data") == expected
    wait_until(lambda: host.pools_are_at_rest(warm=2, spare=2), "the pools to fill again")


def test_a_warm_vm_gets_its_policy_before_its_first_command(client, host, internet, ready):
    closed, opened = client.sandbox(egress=Egress(allow=[])), client.sandbox()
    connect = ["bash", "-c", f"exec 3<>/dev/tcp/{internet.one.ipv4}/{ECHO_PORT}"]

    assert {host.vm_folder(each.sandbox_id) for each in (closed, opened)} == ready
    assert opened.exec(connect).exit_code == 0
    assert closed.exec(connect).exit_code != 0


def test_a_standby_that_has_died_is_passed_over(client, host, ready):
    for folder in ready:
        members = host.cgroup("pids") / folder.name / "cgroup.procs"
        for pid in map(int, members.read_text().split()):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        wait_until(lambda members=members: not members.read_text(), "the standby to die")

    sandbox = client.sandbox()

    assert sh(sandbox, "echo alive") == "alive"
    assert not any(folder.exists() for folder in ready)


def test_a_restart_keeps_what_was_handed_out_and_nothing_else(stack, client, host, ready):
    sandbox = client.sandbox()
    expected = write_random(sandbox, "data", 1)
    folder, pid = host.vm_folder(sandbox.sandbox_id), host.vmm_pid(sandbox.sandbox_id)
    assert folder in ready

    stack.wait_for_restart("hostd", stack.kill("hostd"))

    sh(sandbox, DROP_CACHES)
    assert (digest(sandbox, "data"), host.vmm_pid(sandbox.sandbox_id)) == (expected, pid)
    assert set(host.runtime.glob("vms/*")) == {folder}
    assert {path.name for path in host.cgroup("pids").iterdir() if path.is_dir()} == {folder.name}
    assert stack.collect_garbage()["vm_ids"] == [sandbox.sandbox_id]
