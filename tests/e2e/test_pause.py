"""A paused sandbox holds nothing on the host but storage, and has lost nothing."""

import itertools
import threading

import pytest

from guest import DROP_CACHES, MIB, assert_counting, digest, sh, start_counter, write_random
from host import CONTROLLERS, is_alive
from ramet import SandboxPaused
from stack import wait_until


def test_paused_sandbox_holds_no_process_cgroup_or_ram(client, host):
    # The template's own layer is there to stay.
    client.sandbox().destroy()
    holdings, used = host.holdings(), host.tmpfs_held_bytes()
    sandbox = client.sandbox()
    start_counter(sandbox)
    in_ram = write_random(sandbox, "/dev/shm/data", 16)
    sandbox.fork().destroy()
    pids = host.cgroup_pids(sandbox.sandbox_id)
    cgroups = [host.cgroup(controller, sandbox.sandbox_id) for controller in CONTROLLERS]
    assert host.tmpfs_held_bytes() >= used + 16 * MIB

    sandbox.pause()
    sandbox.pause()

    assert sandbox.info().state == "paused"
    assert host.vm_ids() == set()
    assert not any(map(is_alive, pids))
    assert not any(cgroup.exists() for cgroup in cgroups)
    assert {path.parent.name for path in host.holdings() - holdings} == {"snapshots"}
    wait_until(lambda: host.tmpfs_held_bytes() <= used + MIB, "the layers' memory to be freed")
    assert client.snapshots() == []
    for call in (lambda: sandbox.exec("true"), lambda: sandbox.read_file("counter.sh")):
        with pytest.raises(SandboxPaused):
            call()

    sandbox.resume()
    sandbox.resume()
    assert_counting(sandbox)
    assert digest(sandbox, "/dev/shm/data") == in_ram
    assert sh(sandbox, "uname -n") == sandbox.sandbox_id


def test_fork_and_snapshot_leave_it_paused(client, host, sandbox):
    start_counter(sandbox)
    sandbox.pause()

    fork, snapshot = sandbox.fork(), sandbox.snapshot()

    assert (sandbox.info().state, host.sandbox_ids()) == ("paused", {fork.sandbox_id})
    assert fork.info().parent_id == sandbox.sandbox_id
    sandbox.destroy()
    assert_counting(fork)
    assert_counting(client.restore(snapshot))


@pytest.mark.parametrize("rounds", [pytest.param(3, marks=pytest.mark.lab), 20])
def test_rounds_of_unsynced_write_pause_and_resume_lose_nothing(sandbox, rounds):
    write = "head -c 32768 /dev/urandom | tee -a log /dev/shm/log"
    written = b""
    for _ in range(rounds):
        written += sandbox.exec(write, check=True).stdout_bytes
        sandbox.pause()
        sandbox.resume()
    sh(sandbox, DROP_CACHES)
    assert len(written) == rounds * 32768
    assert sandbox.read_file("log") == sandbox.read_file("/dev/shm/log") == written


def test_writes_that_race_a_pause_are_refused_or_kept(sandbox, background):
    acknowledged, refused = set(), set()
    stop = threading.Event()

    def write_on(prefix, write):
        for name in (f"{prefix}{number}" for number in itertools.count()):
            if stop.is_set():
                return
            try:
                write(name)
                acknowledged.add(name)
            except SandboxPaused:
                refused.add(name)

    def wait_for_more(names, what):
        wanted = len(names) + 6
        wait_until(lambda: len(names) >= wanted or any(each.done() for each in writers), what)

    writers = [
        background(write_on, "file", lambda name: sandbox.write_file(name, name)),
        background(write_on, "exec", lambda name: sh(sandbox, f"printf {name} >{name}")),
    ]
    try:
        for _ in range(3):
            wait_for_more(acknowledged, "writes")
            sandbox.pause()
            wait_for_more(refused, "refusals")
            sandbox.resume()
    finally:
        stop.set()
    for writer in writers:
        writer.result()

    kept = set(sh(sandbox, "grep -H '' file* exec* || :").split())
    assert {f"{name}:{name}" for name in acknowledged} <= kept
