"""What goes into a checkpointed run, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from pathlib import PurePath
from typing import Any

from ramet._errors import RametError
from ramet._records import ExecResult


@dataclass(frozen=True)
class Step:
    """A step for `Run.submit`. The fields are the arguments of `Run.step`."""

    key: str
    command: str | Sequence[str]
    files: Mapping[str, str | bytes] | None = field(default=None, repr=False)
    metadata: Mapping[str, Any] | None = None
    _: KW_ONLY
    cwd: str | PurePath | None = None
    env: Mapping[str, str] | None = field(default=None, repr=False)
    user: str | None = None
    stdin: str | bytes | None = field(default=None, repr=False)
    timeout: float | None = None


@dataclass(frozen=True, kw_only=True)
class StepRecord:
    """A step as the run has recorded it."""

    key: str
    index: int
    command: str | list[str]
    metadata: Mapping[str, Any]
    state: str
    """`queued`, `running`, and then `done` (with any exit code), `cancelled` or `error`."""
    result: ExecResult | None
    error: RametError | None
    """Why it could not be run."""
    snapshot_id: str | None
    """Its checkpoint. None if it had none, or retention has dropped it."""
    attempts: int
    """More than 1 if a recovery ran it again."""


@dataclass(frozen=True, kw_only=True)
class RunInfo:
    """A run as the server saw it at one moment."""

    run_id: str
    state: str
    """`starting`, `running`, and then `finished`, `cancelled` or `failed`."""
    sandbox_id: str | None
    snapshot_id: str | None
    """The latest checkpoint."""
    step_count: int
    recoveries: int
    """How often the VM was lost, and restored from a checkpoint."""
    checkpoint_every: int
    keep_checkpoints: int
    error: RametError | None
    """Why it failed."""
    created_at: datetime
    finished_at: datetime | None
