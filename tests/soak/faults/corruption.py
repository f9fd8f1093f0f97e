"""One byte of a stored chunk changes. The chunk is of a snapshot that shares it with nothing."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ramet import RametError, Snapshot
from soak import oracles
from soak.world import World

_DATA_BYTES = 256 * 1024
# Random bytes are stored as they are, and these lie within one page.
_MARK = slice(_DATA_BYTES // 2 + 1024, _DATA_BYTES // 2 + 1088)
_CLOCK_SLACK_SECONDS = 2


def corrupt_memory(world: World) -> str | None:
    def read(snapshot: Snapshot) -> bytes:
        with world.client.restore(snapshot.snapshot_id) as restored:
            return restored.read_file("/dev/shm/data")

    return _corrupt(world, "/dev/shm/data", read)


def corrupt_disk(world: World) -> str | None:
    def read(snapshot: Snapshot) -> bytes:
        # The memory holds the file too, as cache.
        with world.client.restore(snapshot.snapshot_id, disk_only=True) as restored:
            return restored.read_file("data")

    return _corrupt(world, "data", read)


def _corrupt(world: World, path: str, read: Callable[[Snapshot], bytes]) -> str | None:
    data = os.urandom(_DATA_BYTES)
    began = time.time() - _CLOCK_SLACK_SECONDS
    with world.client.sandbox() as sandbox:
        # It shares every other chunk with the snapshot that is damaged.
        elder = sandbox.snapshot()
        sandbox.write_file(path, data)
        sandbox.exec(["sync"], check=True)
        snapshot = sandbox.snapshot()
    outcome: bytes | RametError
    try:
        packs = flip_in_packs(world.host.blocks / "packs", data[_MARK], began)
        try:
            outcome = read(snapshot)
        except RametError as error:
            outcome = error
        with world.client.restore(elder.snapshot_id) as unharmed:
            unharmed.exec(["true"], check=True)
    finally:
        for each in (snapshot, elder):
            world.client.delete_snapshot(each.snapshot_id)
    # A cache, or a copy that the collector made just then, may have supplied the right bytes.
    if outcome == data:
        return None
    world.journal.report("a corrupt chunk", oracles.damaged_read(outcome))
    return f"a byte in {' and '.join(packs)}: {outcome!r:.300}"


def flip_in_packs(folder: Path, mark: bytes, written_since: float) -> list[str]:
    """Changes the first byte of each copy of `mark`, and returns the packs that had one."""
    changed = []
    for pack in sorted(folder.iterdir()):
        # The collector may take a pack away.
        with suppress(FileNotFoundError), pack.open("r+b") as file:
            if os.fstat(file.fileno()).st_mtime < written_since:
                continue
            content = file.read()
            offset = content.find(mark)
            if offset >= 0:
                changed.append(pack.name)
            while offset >= 0:
                os.pwrite(file.fileno(), bytes([mark[0] ^ 0xFF]), offset)
                offset = content.find(mark, offset + 1)
    return changed
