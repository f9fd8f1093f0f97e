"""What the server says about a whole tenant."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, kw_only=True)
class UsageFigures:
    """What was used in a period. A paused sandbox uses storage alone."""

    vcpu_seconds: float
    memory_gib_seconds: float
    stored_bytes: int
    """Now, whatever the period."""
    stored_gib_seconds: float


@dataclass(frozen=True, kw_only=True)
class Usage:
    """The metered use from `start` to `end`."""

    start: datetime
    end: datetime
    total: UsageFigures
    groups: Mapping[str | None, UsageFigures]
    """By sandbox id, or by a label's value with None for no such label. Empty if not grouped."""


@dataclass(frozen=True, kw_only=True)
class Resources:
    """An amount of each thing that has a quota. As a limit, None is none."""

    sandboxes: int | None
    vcpus: int | None
    memory_mib: int | None
    stored_bytes: int | None


@dataclass(frozen=True, kw_only=True)
class Quota:
    """What a tenant may hold at once, and what it holds now."""

    limits: Resources
    used: Resources


@dataclass(frozen=True, kw_only=True)
class AuditEvent:
    """One entry of the audit log."""

    event_id: str
    at: datetime
    actor_kind: str
    """`api_key`, `oidc`, `sandbox_token`, `operator`, `workflow` or `unauthenticated`."""
    actor_id: str | None
    action: str
    """A route's `operationId`, such as `forkSandbox`, or a workflow's type."""
    target: str | None
    created_ids: tuple[str, ...]
    outcome: str
    """`ok`, `accepted`, or an error's code."""
    request_id: str | None
    address: str | None
    """Where the request came from."""
    count: int
    """More than 1 if like events were only counted."""
