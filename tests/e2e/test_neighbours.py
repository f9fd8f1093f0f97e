"""A guest that misbehaves uses up only what is its own, and can still be destroyed."""

import threading
import time

import pytest

from guest import DROP_CACHES, MIB, digest, sh, write_random
from ramet import SandboxNotFound
from stack import TIME_SCALE, wait_until

# Every load ends by itself, should its test fail to destroy the sandbox.
LOAD_SECONDS = 180 * TIME_SCALE

# It speaks from its eighth generation, so that many are at work by then.
FORK_WITHOUT_END = """
$| = 1;
for (my $generation = 1; ; $generation++) { fork; print "many\\n" if $generation == 8 }
"""


@pytest.fixture
def neighbour(sandbox):
    """A relative, which shares the most with it: pages, disk blocks and a tenant."""
    return sandbox.fork()


@pytest.fixture
def start_load(sandbox, background):
    def start(command, until_bytes):
        """Returns the command's future, once it has written so much."""
        written_bytes, under_way = 0, threading.Event()

        def count(chunk):
            nonlocal written_bytes
            written_bytes += len(chunk.data)
            if written_bytes >= until_bytes:
                under_way.set()

        load = background(sandbox.exec, command, timeout=LOAD_SECONDS, on_output=count)
        wait_until(lambda: under_way.is_set() or load.done(), "the load to build up")
        assert not load.done(), load.result()
        return load

    return start


def assert_unharmed(neighbour):
    written = write_random(neighbour, "data", 2)
    sh(neighbour, DROP_CACHES)
    with neighbour.fork() as child:
        assert digest(child, "data") == written


def assert_destroyed_under(load, sandbox):
    assert not load.done(), load.result()
    start = time.monotonic()
    sandbox.destroy()
    assert time.monotonic() - start < 30 * TIME_SCALE
    assert isinstance(load.exception(), SandboxNotFound)


def test_flood_of_output(host, sandbox, neighbour, start_load):
    used_bytes = host.tmpfs_held_bytes()
    # Both of the ways in which a guest's output reaches the host.
    load = start_load("cat /dev/zero >/dev/console & cat /dev/zero", until_bytes=20 * MIB)
    assert host.tmpfs_held_bytes() <= used_bytes + 4 * MIB

    assert_unharmed(neighbour)
    assert sh(sandbox, "echo heard") == "heard"
    assert_destroyed_under(load, sandbox)


def test_processes_that_fork_without_end(host, sandbox, neighbour, start_load):
    load = start_load(["perl", "-e", FORK_WITHOUT_END], until_bytes=1)

    assert_unharmed(neighbour)
    assert host.task_count(sandbox.sandbox_id) < 64
    assert_destroyed_under(load, sandbox)


def test_full_disk(sandbox, neighbour, start_load):
    # Most of it is only claimed, since an emulated guest would take minutes to write it.
    free_bytes = int(sh(sandbox, "df -B1 --output=avail .").split()[1])
    sh(sandbox, f"fallocate --length {free_bytes - 16 * MIB} claimed")
    filling = sandbox.exec("tr '\\0' x </dev/zero >filler")
    assert "No space left on device" in filling.stderr
    rewrite = "dd if=/dev/urandom of=filler bs=1M count=2 conv=notrunc,fsync status=none"
    load = start_load(f"while {rewrite}; do echo; done", until_bytes=1)

    assert_unharmed(neighbour)
    assert int(sh(neighbour, "df -B1 --output=avail .").split()[1]) > free_bytes - 16 * MIB
    assert_destroyed_under(load, sandbox)
