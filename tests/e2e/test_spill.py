"""Memory goes to disk when it is idle or short, and comes back as it is touched."""

import hashlib
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from guest import MIB, assert_counting, digest, in_parallel, sh, start_counter, write_random
from host import VMM, status
from ramet import CapacityExceeded, Conflict, SandboxFailed
from stack import TIME_SCALE, running_stack, wait_until

BUDGET_MIB = 768
SMALL = {"memory_mib": 256}
DATA_MIB = 48


@pytest.fixture(scope="module")
def stack():
    settings = {
        "RAMET_VMM": VMM,
        "RAMET_NETWORK": "off",
        "RAMET_MEMORY_BUDGET_MIB": str(BUDGET_MIB),
        "RAMET_SPILL_IDLE_SECONDS": str(round(3 * TIME_SCALE)),
        "RAMET_EAGER_LOAD_MIB": "0",
        "RAMET_WARM_POOL": "1",
        "RAMET_SPARE_VMMS": "1",
    }
    with running_stack(settings) as stack:
        yield stack


@pytest.fixture
def sandbox(client):
    return client.sandbox(**SMALL)


@pytest.fixture
def expected(sandbox):
    return write_random(sandbox, "/dev/shm/data", DATA_MIB)


def wait_for_spill(sandbox):
    """Reading the figures is not activity."""

    def spilled():
        return sandbox.info().absent_memory_bytes >= 0.95 * DATA_MIB * MIB

    wait_until(spilled, f"{sandbox} to be spilled")


def cold_snapshot(sandbox):
    snapshot = sandbox.snapshot()
    sandbox.destroy()
    return snapshot


def wait_until_unloaded(host):
    wait_until(lambda: not list(host.runtime.glob("captures/snapshot-*")), "the snapshot to unload")


@pytest.mark.lab
def test_an_idle_sandbox_is_spilled_and_wakes_and_forks_whole(host, sandbox, expected):
    start_counter(sandbox)
    before = host.tmpfs_held_bytes()
    wait_for_spill(sandbox)
    assert sandbox.info().private_memory_bytes < DATA_MIB * MIB / 2
    assert host.tmpfs_held_bytes() - before < DATA_MIB * MIB / 2

    child = sandbox.fork()

    assert child.info().absent_memory_bytes > DATA_MIB * MIB / 2, "a fork loads nothing"
    for each in (child, sandbox):
        assert digest(each, "/dev/shm/data") == expected
        assert_counting(each)
    assert child.info().page_faults > 0


@pytest.mark.lab
def test_a_lazy_restore_outlives_its_snapshot(stack, client, sandbox, expected):
    snapshot = cold_snapshot(sandbox)

    restored = client.restore(snapshot)
    assert restored.info().absent_memory_bytes > DATA_MIB * MIB / 2
    client.delete_snapshot(snapshot.snapshot_id)
    stack.collect_garbage()

    assert digest(restored, "/dev/shm/data") == expected
    restored.destroy()
    wait_until(lambda: stack.collect_garbage()["tenant_chunks"] == 0, "the chunks to go")


def test_prefetch_spares_a_later_restore_its_faults(stack, client, host, sandbox, expected):
    snapshot = cold_snapshot(sandbox)

    def faults_of_a_restore():
        with client.restore(snapshot) as restored:
            assert digest(restored, "/dev/shm/data") == expected
            return restored.info().page_faults

    first = faults_of_a_restore()
    wait_until((stack.home / "host" / "working-sets" / snapshot.snapshot_id).exists, "a recording")
    wait_until_unloaded(host)

    assert faults_of_a_restore() < first / 4


def test_destroy_during_a_prefetch(stack, client, host, sandbox, expected, background):
    snapshot = cold_snapshot(sandbox)
    with client.restore(snapshot) as first:
        sh(first, "true")
    wait_until((stack.home / "host" / "working-sets" / snapshot.snapshot_id).exists, "a recording")
    wait_until_unloaded(host)

    with stack.holding("restore_prefetching") as hold:
        restoring = background(client.restore, snapshot)
        hold.wait()
        [starting] = client.list()
        starting.destroy()
        client.delete_snapshot(snapshot.snapshot_id)

    with pytest.raises(Conflict, match="destroyed before it was ready"):
        restoring.result()
    wait_until(lambda: not host.holdings(), "the host to clean up")
    assert list((stack.home / "host" / "working-sets").iterdir()) == []
    assert stack.collect_garbage()["tenant_chunks"] == 0


def test_a_guest_that_wakes_during_its_spill_reads_and_writes_right(stack, sandbox, background):
    with stack.holding("spill_captured") as hold:
        expected = write_random(sandbox, "/dev/shm/data", DATA_MIB)
        hold.wait()
        rewritten = write_random(sandbox, "/dev/shm/other", 8)
        reading = background(sh, sandbox, "for _ in 1 2 3 4; do md5sum </dev/shm/data; done")

    assert reading.result().split()[::2] == [expected] * 4
    assert digest(sandbox, "/dev/shm/other") == rewritten


@pytest.mark.lab
def test_hostd_killed_with_pages_spilled(stack, sandbox, expected):
    wait_for_spill(sandbox)

    stack.wait_for_restart("hostd", stack.kill("hostd"))
    stack.collect_garbage()

    assert sandbox.info().absent_memory_bytes > DATA_MIB * MIB / 2
    assert digest(sandbox, "/dev/shm/data") == expected


def test_a_corrupt_page_fails_only_the_sandbox_that_needs_it(stack, client, host, sandbox):
    packs = host.blocks / "packs"
    earlier = set(packs.iterdir())
    write_random(sandbox, "/dev/shm/data", DATA_MIB)
    wait_for_spill(sandbox)
    largest = max(set(packs.iterdir()) - earlier, key=lambda pack: pack.stat().st_size)
    with largest.open("r+b") as pack:
        pack.seek(largest.stat().st_size // 2)
        pack.write(bytes(4 * MIB))
    # The store would otherwise answer from its cache.
    stack.wait_for_restart("hostd", stack.kill("hostd"))
    neighbour = client.sandbox(**SMALL)

    with pytest.raises(SandboxFailed, match=r"memory cannot be read.*(corrupt|missing)"):
        digest(sandbox, "/dev/shm/data")

    assert sh(neighbour, "echo alive") == "alive"


@contextmanager
def noting_memory(host):
    samples, done = [], threading.Event()

    def sample():
        while not done.wait(0.01):
            samples.append(host.used_memory_bytes())

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield samples
    finally:
        done.set()
        sampler.join()


def test_every_admitted_fork_dirties_all_its_ram(host, sandbox):
    def ask(each, command):
        return sh(each, f"echo {command} >ask && cat answer", timeout=360 * TIME_SCALE)

    # All that the guest's kernel can spare.
    available_kib = int(sh(sandbox, "grep MemAvailable /proc/meminfo").split()[1])
    pages = (available_kib - 24 * 1024) // 4
    sandbox.write_file("stamp_pages.pl", Path(__file__).with_name("stamp_pages.pl").read_bytes())
    sh(sandbox, f"mkfifo ask answer; perl stamp_pages.pl {pages} >log 2>&1 &")
    ask(sandbox, "stamp 1 0 1")
    family = [sandbox]
    with suppress(CapacityExceeded):
        while len(family) < 64:
            family.append(sandbox.fork(capacity_timeout=0))
    assert 1.5 * BUDGET_MIB * MIB < len(family) * pages * 4096 < 6 * BUDGET_MIB * MIB

    numbered = list(enumerate(family, 2))
    with noting_memory(host) as samples:
        in_parallel(lambda each: ask(each[1], f"stamp {each[0]} 0 1"), numbered)
        # However little is free, a sandbox can still be saved.
        sandbox.snapshot()
        answers = in_parallel(lambda each: ask(each[1], f"check {each[0]} {each[0]}"), numbered)

    print(f"{len(family)} sandboxes held at most {max(samples) // MIB} MiB")
    assert answers == [f"0 of {pages} wrong"] * len(family)
    assert BUDGET_MIB * MIB / 2 < max(samples) <= BUDGET_MIB * MIB


def test_guests_stay_stopped_while_hostd_is_stuck_and_run_again_after_its_death(
    stack, client, host, background
):
    family = [client.sandbox(**SMALL) for _ in range(5)]
    fill = "mount -o remount,size=90% /dev/shm; yes | head -c 150M >/dev/shm/data"
    pids = [host.vmm_pid(each.sandbox_id) for each in family]

    # The thread that frees memory is held before it has freed any.
    with stack.holding("pressure_relieving") as hold:
        filling = background(in_parallel, lambda each: sh(each, fill, timeout=300), family)
        hold.wait()
        wait_until(lambda: all(status(pid)["State"][0] == "T" for pid in pids), "them to stop")
        assert host.used_memory_bytes() <= BUDGET_MIB * MIB
        old_pid = stack.kill("hostd")
    stack.wait_for_restart("hostd", old_pid)

    filling.result()
    expected = hashlib.md5(b"y\n" * (75 * MIB)).hexdigest()
    assert in_parallel(lambda each: digest(each, "/dev/shm/data"), family) == [expected] * 5
