"""One function for each REST route: checks the arguments and describes the request."""

import base64
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import httpx

from ramet import _answers
from ramet._answers import Handle, Operation, OutputPage, SandboxPage
from ramet._arguments import (
    command,
    content,
    guest_path,
    idempotency_key,
    integer,
    optional,
    path_segment,
    seconds,
    text,
    text_map,
)
from ramet._errors import InvalidRequest
from ramet._records import ExecResult, SandboxInfo, Template

_T = TypeVar("_T")

# How long the server may hold a poll: below the idle limit of common proxies.
_WAIT_SECONDS = 30
_READ_TIMEOUT_SECONDS = 120
_PAGE_SIZE = 1000
_MAX_STDIN_BYTES = 1024 * 1024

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
}


@dataclass(frozen=True, repr=False)
class Call(Generic[_T]):
    """A request that is safe to repeat, and how to read its successful answer."""

    method: str
    path: str
    parse: Callable[[httpx.Response], _T]
    params: Mapping[str, Any] = field(default_factory=dict)
    json: Mapping[str, object] | None = None
    content: bytes | None = None
    idempotency_key: str | None = None
    """Of this mutation, or of the one that this GET follows: giving up tells the caller it."""
    read_timeout: float | None = _READ_TIMEOUT_SECONDS
    max_bytes: int | None = None
    """Set for a download, which is refused once it has grown past this."""


def create(key: object, **options: object) -> Call[Operation]:
    return _lifecycle("POST", "/v1/sandboxes", _answers.created, key, _checked(options))


def fork(sandbox_id: str, count: object, key: object, **options: object) -> Call[Operation]:
    body = {"count": integer("n", count), **_checked(options)}
    return _lifecycle("POST", f"{_sandbox(sandbox_id)}/forks", _answers.forked, key, body)


def destroy(sandbox_id: str, key: object) -> Call[Operation]:
    return _lifecycle("DELETE", _sandbox(sandbox_id), _answers.destroyed, key, None)


def poll(
    operation_id: str, began: Call[Operation], max_wait: float = _WAIT_SECONDS
) -> Call[Operation]:
    path = f"/v1/operations/{path_segment('An operation id', operation_id)}"
    params = {"wait": min(math.ceil(max_wait), _WAIT_SECONDS)}
    return Call("GET", path, _answers.operation, params, idempotency_key=began.idempotency_key)


def get(id_or_name: object) -> Call[Handle]:
    return Call("GET", _sandbox(id_or_name), _answers.handle)


def info(sandbox_id: str) -> Call[SandboxInfo]:
    return Call("GET", _sandbox(sandbox_id), _answers.info)


def list_page(labels: object, cursor: str | None, **filters: object) -> Call[SandboxPage]:
    wanted = optional(text_map, "labels", labels) or {}
    for key in wanted:
        if "=" in key:
            raise InvalidRequest(f"The label key {key!r} cannot contain '='.")
    params = {"label": [f"{key}={value}" for key, value in wanted.items()], **_checked(filters)}
    params["limit"] = _PAGE_SIZE
    if cursor is not None:
        params["cursor"] = cursor
    return Call("GET", "/v1/sandboxes", _answers.sandbox_page, params)


def templates() -> Call[list[Template]]:
    return Call("GET", "/v1/templates", _answers.templates)


def process(argv: object, stdin: object, **options: object) -> dict[str, object]:
    """The body that `run` and `start` share."""
    body = {"command": command("command", argv), **_checked(options)}
    if stdin is not None:
        data = content("stdin", stdin)
        # Checked here, since a server that stops reading a large body looks like a broken link.
        if len(data) > _MAX_STDIN_BYTES:
            raise InvalidRequest(
                f"stdin is {len(data):,} bytes and the limit is 1 MiB. Use write_file for more."
            )
        body["stdin_base64"] = base64.b64encode(data).decode()
    return body


def run(sandbox_id: str, body: Mapping[str, object], key: object) -> Call[ExecResult]:
    return Call(
        "POST",
        f"{_sandbox(sandbox_id)}/exec",
        _answers.exec_result,
        {"encoding": "base64"},
        json=body,
        idempotency_key=idempotency_key(key),
        read_timeout=None,
    )


def start(sandbox_id: str, body: Mapping[str, object], key: object) -> Call[str]:
    path = f"{_sandbox(sandbox_id)}/processes"
    return Call("POST", path, _answers.process_id, json=body, idempotency_key=idempotency_key(key))


def output(process_id: str, offset: int, began: Call[str]) -> Call[OutputPage]:
    path = f"{began.path}/{path_segment('A process id', process_id)}/output"
    params = {"offset": offset, "wait": _WAIT_SECONDS}
    return Call("GET", path, _answers.output_page, params, idempotency_key=began.idempotency_key)


def write_file(sandbox_id: str, path: object, data: object, key: object) -> Call[None]:
    return Call(
        "PUT",
        f"{_sandbox(sandbox_id)}/files",
        lambda _: None,
        {"path": guest_path("path", path)},
        content=content("data", data),
        idempotency_key=idempotency_key(key),
    )


def read_file(sandbox_id: str, path: object, max_bytes: object) -> Call[bytes]:
    limit = integer("max_bytes", max_bytes)
    if limit < 0:
        raise InvalidRequest(f"max_bytes must be 0 or more, not {limit}.")
    params = {"path": guest_path("path", path)}
    return Call(
        "GET",
        f"{_sandbox(sandbox_id)}/files",
        lambda response: response.content,
        params,
        max_bytes=limit,
    )


def _sandbox(id_or_name: object) -> str:
    return f"/v1/sandboxes/{path_segment('A sandbox id or name', id_or_name)}"


def _checked(options: Mapping[str, object]) -> dict[str, object]:
    return {
        name: _CHECKS[name](name, value) for name, value in options.items() if value is not None
    }


def _lifecycle(
    method: str,
    path: str,
    finished: Callable[[httpx.Response], Operation],
    key: object,
    body: Mapping[str, object] | None,
) -> Call[Operation]:
    def parse(response: httpx.Response) -> Operation:
        accepted = response.status_code == httpx.codes.ACCEPTED
        return _answers.operation(response) if accepted else finished(response)

    params = {"wait": _WAIT_SECONDS}
    return Call(method, path, parse, params, json=body, idempotency_key=idempotency_key(key))
