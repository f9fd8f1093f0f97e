"""Pages are shared until they are written, whichever the guest writes."""

from pathlib import Path

from guest import LARGE, MIB, digest, in_parallel, sh, write_random
from memory import held_bytes
from stack import TIME_SCALE

FILE_MIB = 256
PAGES = 512 * MIB // 4096


def family_footprint(client, host, file_mib):
    """What a parent and eight forks hold once all have read a file in RAM: mapped, and stored."""
    with client.sandbox() as parent:
        sh(parent, "mkdir ram && mount -t tmpfs -o size=300m tmpfs ram")
        expected = write_random(parent, "ram/file", file_mib)
        family = [parent, *(parent.fork() for _ in range(8))]
        assert in_parallel(lambda each: digest(each, "ram/file"), family) == [expected] * 9

        mapped = held_bytes(host.vmm_pid(each.sandbox_id) for each in family)
        stored = host.tmpfs_held_bytes()
        for fork in family[1:]:
            assert fork.info().shared_memory_bytes >= file_mib * MIB
            fork.destroy()
    return mapped, stored


def test_eight_forks_hold_a_file_once(client, host):
    without = family_footprint(client, host, 0)
    with_file = family_footprint(client, host, FILE_MIB)
    mapped, stored = ((a - b) / (FILE_MIB * MIB) for a, b in zip(with_file, without, strict=True))
    print(f"Copies of the file: {mapped:.3f} mapped, {stored:.3f} stored")
    # The lower bound shows that the measure sees the file at all.
    assert 0.9 <= mapped <= 1.2
    assert stored <= 1.2


def test_written_pages_are_private_until_the_next_fork(sandbox):
    child = sandbox.fork()
    write_random(child, "/dev/shm/data", 32)
    written = child.info()
    assert written.private_memory_bytes >= 32 * MIB
    assert sandbox.info().private_memory_bytes < 32 * MIB

    child.fork()
    assert child.info().private_memory_bytes < 32 * MIB
    assert child.info().shared_memory_bytes > written.shared_memory_bytes


def test_guest_that_dirties_every_other_page_still_forks(client):
    def ask(sandbox, command):
        return sh(sandbox, f"echo {command} >ask && cat answer", timeout=240 * TIME_SCALE)

    parent = client.sandbox(**LARGE)
    parent.write_file("stamp_pages.pl", Path(__file__).with_name("stamp_pages.pl").read_bytes())
    # With huge pages the guest's kernel could move the memory, and so write all of it.
    sh(parent, "f=/sys/kernel/mm/transparent_hugepage/enabled; [ ! -e $f ] || echo never >$f")
    sh(parent, f"mkfifo ask answer; perl stamp_pages.pl {PAGES} >log 2>&1 &")
    ask(parent, "stamp 1 0 1")
    # After a fork every page is clean, so the next round leaves clean pages between dirty ones.
    parent.fork().destroy()

    ask(parent, "stamp 2 0 2")
    assert 256 * MIB <= parent.info().private_memory_bytes < 384 * MIB
    child = parent.fork()
    ask(child, "stamp 3 1 2")
    grandchild = child.fork()

    checks = [(parent, "check 2 1"), (child, "check 2 3"), (grandchild, "check 2 3")]
    assert in_parallel(lambda check: ask(*check), checks) == [f"0 of {PAGES} wrong"] * 3
