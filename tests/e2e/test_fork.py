"""A fork is its parent at one instant, and from then on its own machine."""

import hashlib
import os
import threading
import time

import pytest

from guest import (
    DROP_CACHES,
    MIB,
    NAP,
    assert_counting,
    digest,
    in_parallel,
    sh,
    start_counter,
    wait_for_file,
    write_random,
)

CHATTER = f"""{NAP}
until [ -e /dev/shm/stop ]; do
    echo "out $((++line))"; echo "err $line" >&2
    echo "$line" >/dev/shm/lines
    nap 0.01
done
echo "$line" >/dev/shm/ended
exit 7
"""


@pytest.mark.lab
def test_counting_goes_on_in_each_child_and_the_parent(sandbox):
    start_counter(sandbox)
    before = sandbox.read_file("/dev/shm/counts")
    for each in (*sandbox.fork(3), sandbox):
        assert each.read_file("/dev/shm/counts").startswith(before)
        assert_counting(each)


@pytest.mark.lab
def test_child_has_files_whether_or_not_they_were_synced(sandbox):
    synced = write_random(sandbox, "synced", 4)
    sh(sandbox, f"{DROP_CACHES} && echo 0 >/proc/sys/vm/dirty_writeback_centisecs")
    unsynced = write_random(sandbox, "unsynced", 4)

    child = sandbox.fork()

    dirty_kib = int(sh(child, "grep ^Dirty: /proc/meminfo").split()[1])
    assert dirty_kib >= 2048, "The file was written back before the fork, which proves nothing."
    assert digest(child, "unsynced") == unsynced
    for each in (child, sandbox):
        sh(each, DROP_CACHES)
        assert (digest(each, "synced"), digest(each, "unsynced")) == (synced, unsynced)


def test_eight_forks_that_write_at_once_see_only_their_own(sandbox):
    # Overwriting in place makes every fork write the same disk blocks and the same pages.
    overwrite = "cat 1<>/dev/shm/data && cat /dev/shm/data 1<>data && sync"
    data = {sandbox: os.urandom(MIB)}
    sh(sandbox, overwrite, stdin=data[sandbox])
    forks = sandbox.fork(8)
    data |= {fork: os.urandom(MIB) for fork in forks}
    together = threading.Barrier(len(forks), timeout=60)

    def write(fork):
        together.wait()
        sh(fork, overwrite, stdin=data[fork])

    def read(each):
        return sh(each, f"{DROP_CACHES} && md5sum data /dev/shm/data").split()[::2]

    in_parallel(write, forks)
    assert in_parallel(read, data) == [[hashlib.md5(own).hexdigest()] * 2 for own in data.values()]


@pytest.mark.lab
def test_chain_ten_deep_outlives_its_ancestors(sandbox, host):
    start_counter(sandbox)
    current, written = sandbox, ""
    for level in range(10):
        marker = f"{level}:{os.urandom(8).hex()}\n"
        written += marker
        sh(current, "tee -a on-disk >>/dev/shm/in-ram && sync", stdin=marker)

        parent, current = current, current.fork()
        parent.destroy()

        assert host.vm_ids() == {current.sandbox_id}
        assert current.info().parent_id == parent.sandbox_id
        command = f"{DROP_CACHES} && sleep 0.1 && cat on-disk /dev/shm/in-ram"
        assert current.exec(command, check=True).stdout == written * 2
        assert current.exec(["sleep", "600"], timeout=0.2).timed_out
        assert_counting(current)


def test_sixteen_forks_have_their_own_entropy_identity_and_the_right_time(sandbox):
    # A child that only carried its parent's clock on would otherwise pass.
    sh(sandbox, "date --set '1 hour ago'")
    forks = sandbox.fork(16)

    entropy = {each.exec("head -c 32 /dev/urandom").stdout_bytes for each in (*forks, sandbox)}
    assert len(entropy) == 17
    assert {len(sample) for sample in entropy} == {32}
    assert len({each.token for each in (*forks, sandbox)}) == 17
    assert len({each.sandbox_id for each in (*forks, sandbox)}) == 17
    for each in (*forks, sandbox):
        assert each.read_file("/proc/sys/kernel/hostname").decode().strip() == each.sandbox_id
        assert each.sandbox_id in each.read_file("/run/ramet/identity.json").decode()
    for fork in forks:
        earliest = time.time()
        guest_time = float(sh(fork, ["date", "+%s.%N"]))
        assert earliest - 1 <= guest_time <= time.time() + 1


@pytest.mark.parametrize("followed", [False, True], ids=["waited", "followed"])
@pytest.mark.lab
def test_command_running_through_forks_gives_all_its_output(sandbox, background, followed):
    chunks = []
    on_output = chunks.append if followed else None
    running = background(sandbox.exec, ["bash", "-c", CHATTER], on_output=on_output)
    wait_for_file(sandbox, "/dev/shm/lines")

    for _ in range(3):
        with sandbox.fork() as child:
            # The child has its own copy of the command. Ending that one must not answer the call.
            child.write_file("/dev/shm/stop", "")
            wait_for_file(child, "/dev/shm/ended")
    assert not running.done()
    sandbox.write_file("/dev/shm/stop", "")

    result = running.result()
    lines = range(1, int(sandbox.read_file("/dev/shm/ended")) + 1)
    assert result.exit_code == 7
    assert result.stdout == "".join(f"out {line}\n" for line in lines)
    assert result.stderr == "".join(f"err {line}\n" for line in lines)
    if followed:
        assert "".join(chunk.text for chunk in chunks if chunk.stream == "stdout") == result.stdout


def test_fork_inherits_env_and_labels_but_not_the_name(client):
    parent = client.sandbox(name="parent", env={"A": "1", "B": "2"}, labels={"a": "1", "b": "2"})
    child = parent.fork(env={"B": "3"}, labels={"b": "3"})
    assert (sh(child, "echo $A $B"), sh(parent, "echo $A $B")) == ("1 3", "1 2")
    assert (child.info().name, child.info().labels) == (None, {"a": "1", "b": "3"})
