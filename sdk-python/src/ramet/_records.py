"""The values that calls return."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Literal

Stream = Literal["stdout", "stderr"]


@dataclass(frozen=True, kw_only=True)
class SandboxInfo:
    """A sandbox as the server saw it at one moment."""

    sandbox_id: str
    name: str | None
    state: str
    """`creating`, `running`, `pausing`, `paused`, `resuming`, `failed` or `destroyed`.

    A newer server may have others.
    """
    reason: str | None
    """Why the sandbox failed."""
    template: str
    parent_id: str | None
    """The sandbox that this one was forked from."""
    host_id: str | None
    vmm: str | None
    """`firecracker` or `qemu`."""
    vmm_reason: str | None
    """Why the host runs that VMM. None unless the sandbox runs and its host answers."""
    vcpus: int
    memory_mib: int
    disk_mib: int
    labels: Mapping[str, str]
    created_at: datetime
    shared_memory_bytes: int | None
    """Guest memory that relatives share. None unless the sandbox runs and its host answers."""
    private_memory_bytes: int | None
    """Guest memory that this sandbox alone holds. None whenever the shared figure is."""
    snapshot_id: str | None = None
    """The snapshot that this one was restored from."""
    idle_timeout: float | None = None
    max_lifetime: float | None = None
    auto_resume: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Snapshot:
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


@dataclass(frozen=True, kw_only=True)
class Template:
    """What a sandbox can start from."""

    name: str
    min_disk_mib: int
    """The smallest disk that holds the template's files."""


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
