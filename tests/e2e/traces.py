"""Reads, from the host, the places where a guest or the server could have left some bytes."""

import ctypes
import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

_PIECE_BYTES = 16 << 20
_OVERLAP_BYTES = 4096


def found_in(pieces: Iterable[bytes], sought: Iterable[str]) -> set[str]:
    missing = set(sought)
    found: set[str] = set()
    for piece in pieces:
        found |= {text for text in missing - found if text.encode() in piece}
    return found


def memory_of(vmm_pid: int) -> Iterator[bytes]:
    """A VMM's writable memory, which has all of its guest's."""
    maps = Path(f"/proc/{vmm_pid}/maps").read_text().splitlines()
    with Path(f"/proc/{vmm_pid}/mem").open("rb", buffering=0) as memory:
        for span, mode, *_ in map(str.split, maps):
            start, end = (int(address, 16) for address in span.split("-"))
            # Code that an emulator has translated is no memory of the guest's. The VMM's own
            # mappings come and go as it runs.
            if mode.startswith("rw-"):
                with suppress(OSError):
                    yield from _pieces(memory.fileno(), start, end)


def contents_of(files: Iterable[Path]) -> Iterator[bytes]:
    """Skips holes, and decompresses the block store's packs."""
    for path in files:
        # SQLite and the block store delete files as they go.
        with suppress(FileNotFoundError), path.open("rb") as file:
            if path.parent.name == "packs":
                yield from _chunks(file.read())
            else:
                yield from _data(file.fileno())


def _data(descriptor: int) -> Iterator[bytes]:
    end = 0
    while True:
        try:
            start = os.lseek(descriptor, end, os.SEEK_DATA)
        except OSError:
            return
        end = os.lseek(descriptor, start, os.SEEK_HOLE)
        yield from _pieces(descriptor, start, end)


def _pieces(descriptor: int, start: int, end: int) -> Iterator[bytes]:
    for offset in range(start, end, _PIECE_BYTES):
        yield os.pread(descriptor, min(_PIECE_BYTES + _OVERLAP_BYTES, end - offset), offset)


def _chunks(pack: bytes) -> Iterator[bytes]:
    """docs/storage.md has the format."""
    lz4 = ctypes.CDLL("liblz4.so.1")
    index = pack[-4 - int.from_bytes(pack[-4:], "big") : -4][16:-4]
    for _, offset, stored, length in struct.iter_unpack(">32sIII", index[1 + index[0] :]):
        chunk = pack[offset : offset + stored]
        if stored != length:
            content = ctypes.create_string_buffer(length)
            if lz4.LZ4_decompress_safe(chunk, content, stored, length) != length:
                raise ValueError(f"The chunk at {offset} is not LZ4.")
            chunk = content.raw
        yield chunk
