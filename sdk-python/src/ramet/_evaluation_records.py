"""What goes into best-of-N, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from ramet._errors import RametError
from ramet._records import ExecResult


@dataclass(frozen=True)
class Candidate:
    """One attempt, to be tried in a fork of its own."""

    name: str
    """Unique within the evaluation."""
    files: Mapping[str, str | bytes] | None = field(default=None, repr=False)
    """Written first. Paths are absolute, or relative to `/workspace`."""
    env: Mapping[str, str] | None = field(default=None, repr=False)
    command: str | Sequence[str] | None = None
    """Run before the judge: anything from `git apply` to a whole agent."""


@dataclass(frozen=True, kw_only=True)
class CandidateResult:
    """How one candidate did."""

    name: str
    index: int
    """Its place in the list that was given, from 0."""
    rank: int | None
    """Its place in the ranking, from 1. None until the evaluation has ended."""
    status: str
    """`passed`, `failed`, `timed_out`, `cancelled` or `error`; earlier, `pending` or `running`."""
    reason: str | None
    """Why it did not pass."""
    score: float | None
    attempts: int
    """More than 1 if its VM was lost and it was tried again."""
    command: ExecResult | None = field(repr=False)
    """None if it had no command, or did not get that far."""
    judge: ExecResult | None = field(repr=False)
    diff_bytes: bytes = field(repr=False)
    """Its changes to the workspace's git repositories."""
    files: Mapping[str, bytes] = field(repr=False)
    """What `collect` matched."""
    omitted: Sequence[str]
    """What was cut from the diff and the files, and why."""
    sandbox_id: str | None
    """Set if its sandbox was kept. That one is yours to destroy."""
    duration: float | None

    @property
    def stdout(self) -> str:
        """What its command wrote to standard output."""
        return self.command.stdout if self.command else ""

    @property
    def stderr(self) -> str:
        """What its command wrote to standard error."""
        return self.command.stderr if self.command else ""

    @property
    def diff(self) -> str:
        """`diff_bytes` as UTF-8, with U+FFFD for invalid bytes."""
        return self.diff_bytes.decode(errors="replace")


@dataclass(frozen=True, kw_only=True)
class EvaluationInfo:
    """An evaluation as the server saw it at one moment."""

    evaluation_id: str
    state: str
    """`starting`, `running`, and then `completed`, `cancelled` or `failed`."""
    source: str
    strategy: str
    candidate_count: int
    finished_count: int
    winner: str | None
    """The winner's name."""
    snapshot_id: str | None
    """The winner's snapshot."""
    timed_out: bool
    """`total_timeout` cut it short."""
    error: RametError | None
    """Why it failed."""
    created_at: datetime
    finished_at: datetime | None


@dataclass(frozen=True, kw_only=True)
class EvaluationResult:
    """The outcome of an evaluation."""

    evaluation_id: str
    state: str
    """`completed` or `cancelled`."""
    candidates: list[CandidateResult]
    """Best first."""
    winner: CandidateResult | None
    snapshot_id: str | None
    """The winner's snapshot, which is yours to delete."""
    timed_out: bool
    """`total_timeout` cut it short."""


@dataclass(frozen=True, kw_only=True)
class EvaluationEvent:
    """One thing that happened in an evaluation."""

    sequence: int
    """Pass it as `after` to go on from here."""
    type: str
    """`started`, `candidate_started`, `candidate_retried`, `candidate_finished` or `finished`."""
    at: datetime
    candidate: str | None
    status: str | None
    score: float | None
    sandbox_id: str | None
    detail: str | None
