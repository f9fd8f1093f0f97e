"""File systems of the suite's own under the server's state, which it may fill."""

import errno
import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from soak.journal import Disk

_FOLDERS: dict[Disk, str] = {"host": "host", "catalog": "data"}
# The images are sparse, and ballast is allocated but never written, so little of this is used.
_SIZE_BYTES = 16 << 30
_BLOCK_BYTES = 4096


@contextmanager
def mounted(home: Path) -> Iterator[None]:
    with ExitStack() as undo:
        for name in _FOLDERS.values():
            image, folder = home / f"{name}.ext4", home / name
            with image.open("wb") as file:
                file.truncate(_SIZE_BYTES)
            # With no blocks kept for root, who runs hostd.
            subprocess.run(["mkfs.ext4", "-q", "-m", "0", image], check=True)
            folder.mkdir()
            subprocess.run(["mount", "-o", "loop,noinit_itable", image, folder], check=True)
            undo.callback(subprocess.check_call, ["umount", "--lazy", str(folder)])
            (folder / "lost+found").rmdir()
            folder.chmod(0o700)
        yield


@contextmanager
def ballast(home: Path, disk: Disk) -> Iterator[Callable[[], None]]:
    """Fills the disk, and yields a function that fills whatever has been freed since."""
    folder = home / _FOLDERS[disk]
    if not folder.is_mount():
        raise RuntimeError(f"{folder} is not a file system of the suite's, and is not filled.")
    path = folder / "ballast"
    try:
        with path.open("wb") as file:
            _fill(file.fileno())
            yield lambda: _fill(file.fileno())
    finally:
        path.unlink(missing_ok=True)


def _fill(descriptor: int) -> None:
    step_bytes = _SIZE_BYTES
    while step_bytes >= _BLOCK_BYTES:
        try:
            os.posix_fallocate(descriptor, os.fstat(descriptor).st_size, step_bytes)
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
            step_bytes //= 16
