"""Memory that nobody can see comes back, and a long history does not slow a sandbox down."""

from pathlib import Path

import pytest

from guest import MIB, digest, sh, write_random
from stack import wait_until

MAX_LAYERS = 64


@pytest.mark.lab
def test_pages_are_freed_once_their_last_reader_has_gone(host, sandbox):
    data_mib = 32
    old = write_random(sandbox, "/dev/shm/data", data_mib)
    # It shares a layer with the old data, so that layer cannot simply be deleted.
    neighbour = write_random(sandbox, "/dev/shm/neighbour", 1)
    reader = sandbox.fork()
    rewrite = f"dd if=/dev/urandom of=/dev/shm/data bs=1M count={data_mib} iflag=fullblock"
    sh(sandbox, f"{rewrite} conv=notrunc")
    new = digest(sandbox, "/dev/shm/data")
    sandbox.fork().destroy()
    assert digest(reader, "/dev/shm/data") == old != new
    both_versions = host.tmpfs_held_bytes()

    reader.destroy()

    freed = both_versions - 0.9 * data_mib * MIB
    wait_until(lambda: host.tmpfs_held_bytes() <= freed, "the old version to be freed")
    for each in (sandbox, sandbox.fork()):
        assert digest(each, "/dev/shm/data") == new
        assert digest(each, "/dev/shm/neighbour") == neighbour


def test_deep_chain_stays_flat(client, host, sandbox):
    # Each capture has a file that none of the later ones hides.
    names = [f"/dev/shm/{number:03}" for number in range(MAX_LAYERS + 8)]
    for name in names:
        sandbox.write_file(name, f"{name}\n")
        snapshot = sandbox.snapshot()

    for each in (sandbox, client.restore(snapshot)):
        mapped = Path(f"/proc/{host.vmm_pid(each.sandbox_id)}/maps").read_text().split()
        assert 1 < len({word for word in mapped if word.endswith(".layer")}) <= MAX_LAYERS
        assert sh(each, "cat /dev/shm/[0-9]*").split() == names
