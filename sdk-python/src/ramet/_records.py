"""The values that calls return."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

Stream = Literal["stdout", "stderr"]


class _Attachable:
    """Holds the way to its client apart from a record's fields, and out of its pickle."""

    __slots__ = ("_namer",)
    _namer: Callable[[object, str, str | None], Any]

    def __getstate__(self) -> dict[str, object]:
        return vars(self)


@dataclass(frozen=True, kw_only=True)
class Snapshot(_Attachable):
    """A sandbox's memory, processes and disk, stored until it is deleted."""

    snapshot_id: str
    name: str | None
    sandbox_id: str
    """The sandbox that it was taken of, which it outlives."""
    template: str
    vcpus: int
    memory_mib: int
    disk_mib: int
    added_bytes: int
    """What the store grew by, after deduplication and compression."""
    created_at: datetime

    def as_template(self, name: str, *, idempotency_key: str | None = None) -> Any:
        """Returns what its client's `name_template` does: a `Template`, or an awaitable of one."""
        if not hasattr(self, "_namer"):
            from ramet._errors import InvalidRequest

            raise InvalidRequest("This is a copy, without a client. Use `client.name_template`.")
        return self._namer(self, name, idempotency_key)


@dataclass(frozen=True, kw_only=True)
class Template:
    """What a sandbox can start from."""

    name: str
    min_disk_mib: int
    """The smallest disk that holds the template's files."""
    built_in: bool = True
    """A built-in one starts at any size, and has none of the rest."""
    vcpus: int | None = None
    memory_mib: int | None = None
    disk_mib: int | None = None
    build_id: str | None = None
    """None if a snapshot was given the name."""
    created_at: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class ExecResult:
    """How a command ended, and what it wrote."""

    exit_code: int
    """124 after a timeout, 128+N after signal N."""
    stdout_bytes: bytes
    stderr_bytes: bytes
    timed_out: bool
    out_of_memory: bool
    truncated: bool
    """Only the first and the last 8 MiB of the two streams together were kept."""
    duration: float
    """Seconds, measured in the guest."""

    @cached_property
    def stdout(self) -> str:
        """Standard output as UTF-8, with U+FFFD for invalid bytes."""
        return self.stdout_bytes.decode(errors="replace")

    @cached_property
    def stderr(self) -> str:
        """Standard error as UTF-8, with U+FFFD for invalid bytes."""
        return self.stderr_bytes.decode(errors="replace")


@dataclass(frozen=True, kw_only=True)
class OutputChunk:
    """A piece of a running command's output."""

    stream: Stream
    data: bytes
    text: str
    """The characters that `data` completes: one split between chunks comes with the later."""
    next_offset: int
    """Where the chunk ends, counting the bytes of both streams."""


@dataclass(frozen=True, kw_only=True)
class ProcessInfo:
    """A process as it is now. The guest forgets `command`, `pid` and `pty` once it has ended."""

    process_id: str
    command: list[str] | None
    """Cut after 1 KiB."""
    pid: int | None
    pty: bool | None
    next_offset: int
    """Where its output ends so far."""
    exit_code: int | None
    """None while it runs."""


@dataclass(frozen=True, kw_only=True)
class FileInfo:
    """A file, a folder or a symlink in a sandbox."""

    name: str
    """Without its folders. Bytes that are not UTF-8 read as U+FFFD."""
    type: str
    """`file`, `directory`, `symlink` or `other`."""
    size: int
    mode: int
    """The permission bits, such as 0o644."""
    uid: int
    gid: int
    modified_at: datetime
    link_target: str | None


@dataclass(frozen=True, kw_only=True)
class FileEvent:
    """A change that a watch has seen."""

    type: str
    """`created` (also by a rename, and over another file), `modified`, `removed`, or `overflow`
    after events were lost."""
    path: str
    """Relative to the watched folder, or the watched file's name."""
