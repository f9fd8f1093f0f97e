"""A fork that cannot get what it needs fails whole, and the parent runs on."""

import pytest

from guest import DROP_CACHES, MIB, assert_counting, digest, sh, start_counter, write_random
from ramet import CapacityExceeded, RametError
from stack import wait_until


@pytest.fixture
def assert_unharmed(client, host, sandbox):
    """Gives the sandbox a process, 64 MiB of dirty memory and a file; later checks all three."""
    start_counter(sandbox)
    files = {
        "/dev/shm/data": write_random(sandbox, "/dev/shm/data", 64),
        "data": write_random(sandbox, "data", 1),
    }
    sh(sandbox, "sync")
    holdings = host.holdings()

    def assert_unharmed():
        assert client.list(parent_id=sandbox.sandbox_id) == []
        wait_until(lambda: host.holdings() == holdings, "the failed fork to be undone")
        assert sandbox.info().state == "running"
        # The next capture must still hold the pages that the failed one did not keep.
        for each in (sandbox, sandbox.fork()):
            assert_counting(each)
            sh(each, DROP_CACHES)
            assert {path: digest(each, path) for path in files} == files

    return assert_unharmed


def test_over_the_memory_budget(sandbox, assert_unharmed):
    with pytest.raises(CapacityExceeded, match=r"(?i)memory|MiB") as caught:
        sandbox.fork(1000, capacity_timeout=0)
    assert caught.value.retryable
    assert_unharmed()


@pytest.mark.lab
def test_no_room_for_the_capture(sandbox, host, assert_unharmed):
    held = host.tmpfs_held_bytes()
    with (
        host.tmpfs_limited_to(host.tmpfs_used_bytes() + 4 * MIB),
        pytest.raises(RametError, match=r"(?i)memory|space|room") as caught,
    ):
        sandbox.fork(2, capacity_timeout=0)
    assert caught.value.code in ("capacity_exceeded", "internal")
    wait_until(lambda: host.tmpfs_held_bytes() <= held + MIB, "the partial layer to go")
    assert_unharmed()


def test_only_some_children_can_start(stack, sandbox, host, assert_unharmed):
    def leave_only_the_parents_tasks():
        # Standbys count against the limit too, and so do dead VMMs until they are reaped.
        stack.collect_garbage()
        wait_until(lambda: host.task_count() == host.task_count(sandbox.sandbox_id), "them to go")

    leave_only_the_parents_tasks()
    room_for_three = host.task_count() + 3 * host.task_count(sandbox.sandbox_id)
    with host.tasks_limited_to(room_for_three):
        with pytest.raises(RametError, match=r"(?i)start|restor|exited|thread|resource") as caught:
            sandbox.fork(6, capacity_timeout=0)
        wait_until(lambda: host.vm_ids() == {sandbox.sandbox_id}, "the started children to go")
        leave_only_the_parents_tasks()
        # So the limit did let some children start.
        sandbox.fork().destroy()
    assert caught.value.code in ("capacity_exceeded", "internal")
    assert_unharmed()
