"""Brings a trial's files to the host, where Harbor reads them and follows their symlinks."""

import asyncio
import errno
import os
from collections.abc import Iterator
from pathlib import Path

from ramet import AsyncSandbox, FileNotFound


async def download(sandbox: AsyncSandbox, remote: str, local: Path) -> None:
    try:
        await sandbox.download(remote, local)
    except FileNotFound as error:
        raise FileNotFoundError(errno.ENOENT, "No such file in the sandbox", remote) from error
    finally:
        await asyncio.to_thread(_remove_links_that_leave, local)


def _remove_links_that_leave(folder: Path) -> None:
    """Otherwise an agent could make a file of the host its log, or its reward."""
    root = Path(os.path.realpath(folder))
    links = list(_links_in(root)) if root.is_dir() else []
    # Not Path.resolve, which raises on a loop.
    for link in [it for it in links if not Path(os.path.realpath(it)).is_relative_to(root)]:
        link.unlink()


def _links_in(folder: Path) -> Iterator[Path]:
    folders = [folder]
    while folders:
        parent = folders.pop()
        # A folder that cannot be listed would hide its links, which can still be followed.
        parent.chmod(parent.stat().st_mode | 0o700)
        for path in parent.iterdir():
            if path.is_symlink():
                yield path
            elif path.is_dir():
                folders.append(path)
