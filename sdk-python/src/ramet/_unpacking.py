"""Writes a tar archive from a guest, which may be hostile, as its pieces arrive.

Nothing is written outside the target: an entry's folders must be real ones inside it, and no
symlink in it is ever followed. `tarfile` is used for headers alone, since it can only pull its
input, keeps every entry in memory, and has safe extraction only in later patch releases.
"""

import os
import stat
import sys
import tarfile
import tempfile
from collections.abc import Callable, Generator
from contextlib import suppress
from pathlib import Path

from ramet._errors import InvalidRequest, RametError

_MAX_TEXT_BYTES = 16 * 1024
_EXCUSE = b"E"
_TYPE_OFFSET = 156
_TEXTS = (tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK, _EXCUSE)
_OWNER_ALL = 0o700

# It yields the most bytes that it takes next, and is sent at least one.
_Reader = Generator[int, memoryview, None]


class Unpacker:
    def __init__(self, target: Path, max_bytes: float) -> None:
        # If the target itself is a symlink, an earlier download may have put it there.
        has_name = target.name not in ("", "..")
        self._root = target.parent.resolve() / target.name if has_name else target.resolve()
        self._written: tuple[Path, Path] | None = None
        self._bytes_left = max_bytes
        self._locked_folders: dict[Path, int] = {}
        self._reader = self._read_archive()
        self._wanted: int | None = next(self._reader)

    def write(self, data: bytes) -> None:
        self._bytes_left -= len(data)
        if self._bytes_left < 0:
            raise InvalidRequest("The download is larger than max_bytes. Raise it to get more.")
        rest = memoryview(data)
        try:
            while rest and self._wanted is not None:
                piece, rest = rest[: self._wanted], rest[self._wanted :]
                self._wanted = self._reader.send(piece)
        except StopIteration:
            self._wanted = None
        except OSError as error:
            place = error.filename2 or error.filename or self._root
            raise InvalidRequest(f"Cannot write {place}: {error.strerror}.") from None
        except (tarfile.HeaderError, ValueError, OverflowError) as error:
            raise _malformed(str(error)) from None

    def finish(self) -> None:
        if self._wanted is not None:
            raise _malformed("it is cut short")

    def close(self) -> None:
        """Removes the file that was under way."""
        self._reader.close()
        if self._written:
            self._written[0].unlink(missing_ok=True)

    def _read_archive(self) -> _Reader:
        texts: dict[bytes, str] = {}
        is_first = True
        while True:
            block = bytearray()
            yield from _take(tarfile.BLOCKSIZE, block.extend)
            # A file that could not be read is padded, and only the entry after it says so.
            if self._written and block[_TYPE_OFFSET] != ord(_EXCUSE):
                Path.replace(*self._written)
                self._written = None
            if not any(block):
                break
            entry = tarfile.TarInfo.frombuf(
                bytes(block), sys.getfilesystemencoding(), "surrogateescape"
            )
            if entry.type in _TEXTS:
                yield from _read_text(entry, texts)
                continue
            entry.name = texts.pop(tarfile.GNUTYPE_LONGNAME, entry.name)
            entry.linkname = texts.pop(tarfile.GNUTYPE_LONGLINK, entry.linkname)
            yield from self._place(entry, is_first=is_first)
            is_first = False
        for folder, mode in reversed(self._locked_folders.items()):
            folder.chmod(mode)

    def _place(self, entry: tarfile.TarInfo, *, is_first: bool) -> _Reader:
        if is_first != (entry.name == ".") or (is_first and entry.issym()):
            raise _malformed("it does not start with its root")
        if is_first:
            self._root.parent.mkdir(parents=True, exist_ok=True)
        path = self._root if is_first else self._inside(entry.name)
        was_folder = _is_real_folder(path)
        if entry.isdir() and is_first:
            self._make_root_folder(entry.mode)
        elif entry.isdir():
            if not was_folder:
                path.unlink(missing_ok=True)
                path.mkdir()
            self._set_folder_mode(path, entry.mode)
        elif was_folder:
            raise InvalidRequest(f"Cannot write {path}: it is a folder here, and not in the guest.")
        elif entry.issym():
            path.unlink(missing_ok=True)
            path.symlink_to(entry.linkname)
        elif entry.type == tarfile.REGTYPE and entry.size >= 0:
            yield from self._stage_file(path, entry)
        else:
            raise _malformed(f"{entry.name!r} is no file, folder or symlink")

    def _make_root_folder(self, mode: int) -> None:
        if self._root.is_symlink():
            raise InvalidRequest(f"Cannot write {self._root}: it is a symlink. Name its target.")
        # A folder that the caller named may be /tmp, whose mode is not the guest's to set.
        if not _is_real_folder(self._root):
            self._root.mkdir()
            self._set_folder_mode(self._root, mode)

    def _stage_file(self, path: Path, entry: tarfile.TarInfo) -> _Reader:
        descriptor, name = tempfile.mkstemp(prefix=".ramet-write-", dir=path.parent)
        self._written = (staged := Path(name)), path
        with os.fdopen(descriptor, "wb") as file:
            yield from _take(entry.size, file.write)
        staged.chmod(entry.mode & 0o777)
        os.utime(staged, (entry.mtime, entry.mtime))

    def _inside(self, name: str) -> Path:
        path = self._root
        for part in name.rstrip("/").split("/"):
            if not _is_plain_name(part):
                raise InvalidRequest(f"The guest's {name!r} is no name for a file in {self._root}.")
            if not _is_real_folder(path):
                raise _malformed(f"{name!r} is not within a folder")
            path /= part
        return path

    def _set_folder_mode(self, folder: Path, mode: int) -> None:
        folder.chmod(mode & 0o777 | _OWNER_ALL)
        if mode & _OWNER_ALL != _OWNER_ALL:
            self._locked_folders[folder] = mode & 0o777


def _take(count: int, consume: Callable[[memoryview], object]) -> _Reader:
    """Reads so many bytes, and the padding after them."""
    left = count + -count % tarfile.BLOCKSIZE
    while left > 0:
        piece = yield left
        consume(piece[: max(0, count)])
        left, count = left - len(piece), count - len(piece)


def _read_text(entry: tarfile.TarInfo, texts: dict[bytes, str]) -> _Reader:
    if entry.size > _MAX_TEXT_BYTES:
        raise _malformed("a name is too long")
    text = bytearray()
    yield from _take(entry.size, text.extend)
    if entry.type == _EXCUSE:
        raise InvalidRequest(text.decode(errors="replace"))
    texts[entry.type] = os.fsdecode(bytes(text).rstrip(b"\0"))


def _is_real_folder(path: Path) -> bool:
    with suppress(FileNotFoundError):
        status = path.lstat()
        # A junction on Windows is a link that counts as a folder.
        is_link = getattr(status, "st_reparse_tag", 0) & 0x20000000
        return stat.S_ISDIR(status.st_mode) and not is_link
    return False


def _is_plain_name(part: str) -> bool:
    if os.name == "nt" and (set(part) & set("\\:") or part != part.rstrip(". ")):
        return False
    return part not in ("", ".", "..")


def _malformed(why: str) -> RametError:
    return RametError(f"The guest sent a malformed archive: {why}.", code="unexpected_response")
