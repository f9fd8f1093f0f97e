"""Destroy leaves nothing but a tombstone."""

import time
from contextlib import suppress

import pytest

from guest import MIB, sh, wait_for_file, write_random
from host import all_pids, is_alive, namespaces
from ramet import Conflict, SandboxNotFound
from stack import TIME_SCALE, wait_until


@pytest.mark.lab
def test_no_process_mount_file_or_namespace_is_left(stack, client, host):
    # The template's own files are there to stay.
    client.sandbox().destroy()
    # Otherwise the snapshots of earlier tests would be collected in the middle of this one.
    stack.collect_garbage()
    files, holdings, mounts = host.files(), host.holdings(), host.mounts()
    used = host.tmpfs_held_bytes()

    family = [client.sandbox()]
    for _ in range(2):
        write_random(family[-1], "data", 8)
        sh(family[-1], "sync")
        family += family[-1].fork(2)
    pids = {pid for each in family for pid in host.cgroup_pids(each.sandbox_id)}
    jails = {name for each in family for name in namespaces(host.vmm_pid(each.sandbox_id))}
    assert len(pids) >= len(family)
    assert len(jails) == 3 * len(family)
    assert host.files() > files
    assert host.tmpfs_held_bytes() > used + 16 * MIB

    # Ancestors go first, while their layers and overlays are still in use.
    for each in family:
        each.destroy()

    def leftovers():
        return {
            *filter(is_alive, pids),
            *(jails & {name for pid in all_pids() for name in namespaces(pid)}),
            *(host.mounts() - mounts),
            *(host.holdings() - holdings),
            *(file for file in host.files() - files if not host.is_of_a_standby(file)),
        }

    with suppress(TimeoutError):
        wait_until(lambda: not leftovers(), "the host to clean up", timeout=30)
    assert leftovers() == set()
    # A layer that is deleted but still open or mapped shows only here.
    wait_until(lambda: host.tmpfs_held_bytes() <= used + MIB, "the layers' memory to be freed")


def test_twice_is_fine_and_the_tombstone_can_be_read(client, sandbox):
    sandbox.destroy()
    sandbox.destroy()
    assert sandbox.info().state == "destroyed"
    assert sandbox.sandbox_id not in [each.sandbox_id for each in client.list()]
    assert sandbox.sandbox_id in [each.sandbox_id for each in client.list(state="destroyed")]


def test_with_destroys_neither_forks_nor_what_get_found(client):
    with client.sandbox() as parent:
        child = parent.fork()
        with client.get(child.sandbox_id), parent.fork(2) as siblings:
            pass
    assert [each.info().state for each in (parent, *siblings)] == ["destroyed"] * 3
    assert sh(child, "echo alive") == "alive"


def test_running_command_is_told(sandbox, background):
    running = background(sandbox.exec, "touch started; sleep 600")
    wait_for_file(sandbox, "started")
    sandbox.destroy()
    with pytest.raises(SandboxNotFound, match="destroyed"):
        running.result()


def assert_destroyed_in_time(sandbox):
    start = time.monotonic()
    sandbox.destroy()
    assert time.monotonic() - start < 10 * TIME_SCALE
    assert sandbox.info().state == "destroyed"


def test_dead_vmm_reads_as_failed_within_5_s_and_is_destroyed_within_10(host, sandbox):
    host.kill_vmm(sandbox.sandbox_id)
    wait_until(lambda: sandbox.info().state == "failed", "the failure to show", timeout=5)
    assert sandbox.info().reason
    assert_destroyed_in_time(sandbox)


def test_running_and_paused_are_destroyed_within_10_s(host, sandbox):
    paused = sandbox.fork()
    paused.pause()
    for each in (sandbox, paused):
        assert_destroyed_in_time(each)
    assert (host.vm_ids(), host.snapshot_ids()) == (set(), set())


@pytest.mark.parametrize(
    ("state", "phase"),
    [("creating", "fork_restored"), ("pausing", "pause_saved"), ("resuming", "resume_restored")],
)
def test_destroy_overtakes_a_stuck_change_within_10_s(
    stack, client, sandbox, background, state, phase
):
    change = {"creating": sandbox.fork, "pausing": sandbox.pause, "resuming": sandbox.resume}[state]
    if state == "resuming":
        sandbox.pause()
    with stack.holding(phase) as hold:
        changing = background(change)
        hold.wait()
        [stuck] = client.list(state=state)
        assert_destroyed_in_time(stuck)

    assert isinstance(changing.exception(), Conflict | SandboxNotFound)
    # That the host keeps nothing of it is checked after every test.
    assert stuck.info().state == "destroyed"
