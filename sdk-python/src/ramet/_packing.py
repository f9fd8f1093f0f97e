"""Turns a local file or tree into a tar archive, a piece at a time."""

import os
import stat
import tarfile
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from ramet._errors import InvalidRequest

Entry = tuple[Path, str, os.stat_result]

_PIECE_BYTES = 1024 * 1024
_TYPES = {
    stat.S_IFREG: tarfile.REGTYPE,
    stat.S_IFDIR: tarfile.DIRTYPE,
    stat.S_IFLNK: tarfile.SYMTYPE,
}


def check_readable(root: Path) -> None:
    try:
        mode = root.stat().st_mode
    except OSError as error:
        raise _unreadable(error) from None
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
        raise InvalidRequest(f"Cannot upload {root}: it is neither a file nor a folder.")


def pack(root: Path, exclude: Sequence[str]) -> Generator[bytes, None, None]:
    """The root is the entry ".". Sockets, FIFOs and devices within it are left out."""
    return archive(walk(root, lambda name: not any(_matches(name, each) for each in exclude)))


def archive(entries: Iterable[Entry]) -> Generator[bytes, None, None]:
    gathered = bytearray()
    try:
        for path, name, status in entries:
            for piece in _entry(path, name, status):
                gathered += piece
                if len(gathered) >= _PIECE_BYTES:
                    yield bytes(gathered)
                    gathered.clear()
    except OSError as error:
        raise _unreadable(error) from None
    yield bytes(gathered) + bytes(2 * tarfile.BLOCKSIZE)


def walk(root: Path, is_wanted: Callable[[str], bool]) -> Iterator[Entry]:
    try:
        yield from _walk(root, is_wanted)
    except OSError as error:
        raise _unreadable(error) from None


def _walk(root: Path, is_wanted: Callable[[str], bool]) -> Iterator[Entry]:
    yield root, ".", root.stat()
    folders = [(root, "")] if root.is_dir() else []
    while folders:
        folder, prefix = folders.pop()
        for path in sorted(folder.iterdir()):
            name = prefix + path.name
            if not is_wanted(name):
                continue
            status = path.lstat()
            if stat.S_IFMT(status.st_mode) in _TYPES:
                yield path, name, status
            if stat.S_ISDIR(status.st_mode):
                folders.append((path, f"{name}/"))


def _matches(name: str, pattern: str) -> bool:
    pattern = pattern.rstrip("/")
    if "/" not in pattern:
        return fnmatchcase(name.rpartition("/")[2], pattern)
    pattern = pattern.removeprefix("./").removeprefix("/")
    return fnmatchcase(name, pattern) or fnmatchcase(name, pattern.removeprefix("**/"))


def _entry(path: Path, name: str, status: os.stat_result) -> Iterator[bytes]:
    entry = tarfile.TarInfo(name)
    entry.type = _TYPES[stat.S_IFMT(status.st_mode)]
    entry.mode, entry.mtime = stat.S_IMODE(status.st_mode), max(0, int(status.st_mtime))
    entry.size = status.st_size if entry.isreg() else 0
    # Not Path.readlink, which would tidy the target.
    entry.linkname = os.readlink(path) if entry.issym() else ""  # noqa: PTH115
    yield entry.tobuf(tarfile.GNU_FORMAT, errors="surrogateescape")
    if not entry.isreg():
        return
    with path.open("rb") as file:
        left = entry.size
        while left:
            if not (piece := file.read(min(left, _PIECE_BYTES))):
                raise InvalidRequest(f"Cannot upload {path}: it shrank while it was read.")
            left -= len(piece)
            yield piece
    yield bytes(-entry.size % tarfile.BLOCKSIZE)


def _unreadable(error: OSError) -> InvalidRequest:
    return InvalidRequest(f"Cannot upload {error.filename}: {error.strerror}.")
