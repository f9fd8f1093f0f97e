"""The description of a request, and the parts that requests share."""

import math
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

import httpx

from ramet._answers import Json, Page
from ramet._arguments import (
    boolean,
    command,
    guest_path,
    guest_paths,
    instant,
    integer,
    json_object,
    path_segment,
    scopes,
    seconds,
    snapshot_id,
    source,
    text,
    text_map,
)
from ramet._egress import egress_json
from ramet._secrets import secrets_json

_T = TypeVar("_T")
_Answer = TypeVar("_Answer", covariant=True)

# How long the server may hold a poll: below the idle limit of common proxies.
_WAIT_SECONDS = 30
_READ_TIMEOUT_SECONDS = 120
PAGE_SIZE = 1000

# Options come in as the caller gave them, and leave checked. Those that are None are left out.
_CHECKS: dict[str, Callable[[str, object], object]] = {
    "template": text,
    "vcpus": integer,
    "memory_mib": integer,
    "disk_mib": integer,
    "name": text,
    "env": text_map,
    "labels": text_map,
    "capacity_timeout": seconds,
    "cwd": guest_path,
    "user": text,
    "timeout": seconds,
    "state": text,
    "parent_id": text,
    "sandbox_id": text,
    "idle_timeout": seconds,
    "max_lifetime": seconds,
    "auto_resume": boolean,
    "disk_only": boolean,
    "snapshot_id": snapshot_id,
    "source": source,
    "command": command,
    "judge": command,
    "score": command,
    "strategy": text,
    "concurrency": integer,
    "candidate_timeout": seconds,
    "total_timeout": seconds,
    "collect": guest_paths,
    "keep": text,
    "run_id": text,
    "checkpoint_every": integer,
    "keep_checkpoints": integer,
    "metadata": json_object,
    "egress": egress_json,
    "secrets": secrets_json,
    "api_access": boolean,
    "public": boolean,
    "wake": boolean,
    "expires_in": seconds,
    "grace": seconds,
    "scopes": scopes,
    "since": instant,
    "group_by": text,
    "build_args": text_map,
    "target": text,
    "start": command,
    "ready": command,
    "ready_timeout": seconds,
    "no_cache": boolean,
}


class Sink(Protocol):
    """Takes one try at a download, and is closed however that ends."""

    def write(self, data: bytes) -> None: ...

    def finish(self) -> None: ...

    def close(self) -> None: ...


@dataclass(frozen=True, repr=False)
class Call(Generic[_Answer]):
    """A request that is safe to repeat, and how to read its successful answer."""

    method: str
    path: str
    parse: Callable[[httpx.Response], _Answer]
    params: Mapping[str, Any] = field(default_factory=dict)
    json: Mapping[str, object] | None = None
    content: bytes | None = None
    idempotency_key: str | None = None
    """Of this mutation, or of the one that this GET follows: giving up tells the caller it."""
    read_timeout: float | None = _READ_TIMEOUT_SECONDS
    max_bytes: int | None = None
    """Set for a download, which is refused once it has grown past this."""
    source: Callable[[], Generator[bytes, None, None]] | None = None
    """Makes the content of each try at a streamed upload."""
    sink: Callable[[], Sink] | None = None

    @property
    def starts_over(self) -> bool:
        """Whether a try loses the progress of those before it."""
        return (self.max_bytes, self.source, self.sink) != (None, None, None)


def sandbox_path(id_or_name: object) -> str:
    return f"/v1/sandboxes/{path_segment('A sandbox id or name', id_or_name)}"


def checked(options: Mapping[str, object]) -> dict[str, object]:
    return {
        name: _CHECKS[name](name, value) for name, value in options.items() if value is not None
    }


def waiting(max_seconds: float = math.inf) -> dict[str, object]:
    """The parameter that lets the server hold a request."""
    return {"wait": math.ceil(max(0, min(max_seconds, _WAIT_SECONDS)))}


def from_json(read: Callable[[Json], _T]) -> Callable[[httpx.Response], _T]:
    return lambda response: read(response.json())


def listing(
    path: str, read_item: Callable[[Json], _T], filters: Mapping[str, object]
) -> Call[Page[_T]]:
    """The first page of a list, which the answer names as the path does."""
    name = path.rpartition("/")[2]

    def read(body: Json) -> Page[_T]:
        return Page([read_item(item) for item in body[name]], body.get("next_cursor"))

    return Call("GET", path, from_json(read), {**filters, "limit": PAGE_SIZE})
