"""Where sandboxes start, and how they move."""

from collections import Counter

import pytest

from durable import WAIT, let_go, live_ids, wait_until_held
from guest import DROP_CACHES, MIB, assert_counting, digest, sh, write_random
from ramet import CapacityExceeded
from stack import wait_until


def test_pause_and_snapshot_come_back_on_another_host_with_their_processes(
    cluster, client, sandbox
):
    on_disk = write_random(sandbox, "/workspace/data", 4)
    sh(sandbox, DROP_CACHES)
    in_memory = write_random(sandbox, "/dev/shm/data", 4)
    origin = sandbox.info().host_id
    snapshot = sandbox.snapshot()
    sandbox.pause()

    with cluster.draining(origin), cluster.client(1) as other:
        cluster.wait_for_state(origin, "drained")
        assert sandbox.info().state == "paused"
        other.get(sandbox.sandbox_id).resume()
        restored = client.restore(snapshot.snapshot_id)

        for each in (sandbox, restored):
            assert each.info().host_id != origin
            assert_counting(each)
            assert digest(each, "/workspace/data") == on_disk
            assert digest(each, "/dev/shm/data") == in_memory


def test_untouched_memory_stays_in_the_bucket_for_later_snapshots_too(cluster, client, sandbox):
    # A restore from the host's own disk would load this much before the start.
    data_mib = 48
    in_memory = write_random(sandbox, "/dev/shm/data", data_mib)
    origin = sandbox.info().host_id
    sandbox.pause()

    with cluster.draining(origin):
        cluster.wait_for_state(origin, "drained")
        sandbox.resume()
        assert sandbox.info().absent_memory_bytes > data_mib * MIB / 2
        new_home = sandbox.info().host_id
        saved_there = sandbox.snapshot()
        sandbox.destroy()
        restored = client.restore(saved_there)

        assert restored.info().host_id == new_home
        assert restored.info().absent_memory_bytes > data_mib * MIB / 2
        assert digest(restored, "/dev/shm/data") == in_memory


def test_forks_stay_beside_their_parent_until_it_is_full_and_are_all_or_nothing(client, sandbox):
    home = sandbox.info().host_id
    near = sandbox.fork(2)
    assert [child.info().host_id for child in near] == [home, home]
    sandbox.write_file("/dev/shm/mark", "at the fork")

    far = sandbox.fork(5)

    counts = Counter(child.info().host_id for child in far)
    assert (counts.pop(home), list(counts.values())) == (3, [2])
    assert [child.read_file("/dev/shm/mark") for child in far] == [b"at the fork"] * 5
    assert_counting(next(child for child in far if child.info().host_id != home))
    before = live_ids(client)
    with pytest.raises(CapacityExceeded, match="at most 6 sandboxes"):
        sandbox.fork(11, capacity_timeout=0)
    assert live_ids(client) == before
    assert len(client.snapshots()) == 1


def test_drain_moves_a_sandbox_in_the_middle_of_a_command(cluster, client, seed, background):
    sandbox = client.restore(seed, auto_resume=False)
    origin = sandbox.info().host_id
    machine = cluster.machine_of(sandbox)
    command = background(sandbox.exec, f"echo before; {WAIT}; echo after")
    wait_until_held(sandbox)

    with cluster.draining(origin):
        wait_until(lambda: sandbox.info().host_id != origin, "the sandbox to move")
        cluster.wait_for_state(origin, "drained")
        assert machine.inside.vm_ids() == set()
        let_go(sandbox)

        assert command.result().stdout == "before\nafter\n"
        assert_counting(sandbox)
