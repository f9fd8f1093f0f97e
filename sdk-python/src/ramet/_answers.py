"""Reads the server's answers. Fields and error codes of a newer server are let through."""

import base64
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Generic, TypeVar

import httpx

from ramet._errors import ERRORS_BY_CODE, RametError, RateLimited, Unavailable
from ramet._records import ExecResult, Snapshot, Stream
from ramet._secrets import without

_T = TypeVar("_T")
Json = Mapping[str, Any]

_SIGN_IN_STATUSES = (302, 303, 307, 401, 403)
_GATEWAY_STATUSES = (502, 503, 504)
_QUOTED_BODY_CHARACTERS = 200


@dataclass(frozen=True)
class Handle:
    sandbox_id: str
    token: str = field(repr=False)


@dataclass(frozen=True)
class Operation:
    """A change to sandboxes or snapshots: running under `pending_id`, or else finished."""

    sandboxes: list[Handle]
    pending_id: str | None = None
    snapshot: Snapshot | None = None


@dataclass(frozen=True)
class Page(Generic[_T]):
    items: list[_T]
    next_cursor: str | None


@dataclass(frozen=True)
class Piece:
    stream: Stream
    offset: int
    data: bytes


@dataclass(frozen=True)
class Exit:
    exit_code: int
    timed_out: bool
    out_of_memory: bool
    duration: float


@dataclass(frozen=True)
class OutputPage:
    pieces: list[Piece]
    next_offset: int
    exit: Exit | None


def parsed(response: httpx.Response, parse: Callable[[httpx.Response], _T]) -> _T:
    try:
        return parse(response)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        cause = f"{type(error).__name__}: {error}"
    # The body may hold a token or echo a secret, and a decoder's error holds the body.
    raise _unexpected(response, f"a body that this client cannot read ({cause})")


def refusal(response: httpx.Response, secrets: Sequence[str]) -> RametError:
    """The error for an answer that is not a success. It quotes none of the request's `secrets`."""
    if problem := problem_in(response):
        detail = without(secrets, str(problem["detail"] or ""))
        return _error({**problem, "detail": detail}, response.headers.get("X-Request-Id"))
    gateway = f"A gateway answered {response.status_code} {response.reason_phrase}."
    if response.status_code in _GATEWAY_STATUSES:
        return Unavailable(gateway)
    if response.status_code == httpx.codes.TOO_MANY_REQUESTS:
        return RateLimited(gateway)
    if secrets:
        # An error page may echo the request, cut short or escaped in any way.
        return _unexpected(response, "no problem document")
    body = " ".join(response.text[:_QUOTED_BODY_CHARACTERS].split())
    return _unexpected(response, f"no problem document ({body!r})")


def problem_in(response: httpx.Response) -> Json | None:
    try:
        body = response.json()
    except ValueError:
        return None
    is_ours = isinstance(body, dict) and isinstance(body.get("code"), str) and "detail" in body
    return body if is_ours else None


def operation(response: httpx.Response) -> Operation:
    body = response.json()
    if body.get("error"):
        raise _error(body["error"], response.headers.get("X-Request-Id"))
    if body["state"] == "succeeded":
        made = body.get("snapshot")
        return Operation(_handles(body), snapshot=snapshot(made) if made else None)
    if body["state"] == "failed":
        raise ValueError("a failed operation has no error")
    return Operation([], pending_id=body["operation_id"])


def created(response: httpx.Response) -> Operation:
    return Operation([handle(response.json())])


def forked(response: httpx.Response) -> Operation:
    return Operation(_handles(response.json()))


def snapshotted(response: httpx.Response) -> Operation:
    return Operation([], snapshot=snapshot(response.json()))


def finished(_: httpx.Response) -> Operation:
    return Operation([])


def handle(body: Json) -> Handle:
    return Handle(body["sandbox_id"], body.get("token") or "")


def snapshot(body: Json) -> Snapshot:
    return Snapshot(
        snapshot_id=body["snapshot_id"],
        name=body.get("name"),
        sandbox_id=body["sandbox_id"],
        template=body["template"],
        vcpus=body["vcpus"],
        memory_mib=body["memory_mib"],
        disk_mib=body["disk_mib"],
        added_bytes=body["added_bytes"],
        created_at=timestamp(body["created_at"]),
    )


def exec_result(response: httpx.Response) -> ExecResult:
    body = response.json()
    return ExecResult(
        stdout_bytes=base64.b64decode(body["stdout_base64"]),
        stderr_bytes=base64.b64decode(body["stderr_base64"]),
        truncated=body["truncated"],
        **vars(exit_of(body)),
    )


def process_id(response: httpx.Response) -> str:
    return str(response.json()["process_id"])


def output_page(response: httpx.Response) -> OutputPage:
    body = response.json()
    pieces = [
        Piece(chunk["stream"], chunk["offset"], base64.b64decode(chunk["data_base64"]))
        for chunk in body["chunks"]
    ]
    ended = body.get("exit")
    return OutputPage(pieces, body["next_offset"], exit_of(ended) if ended else None)


def exit_of(body: Json) -> Exit:
    return Exit(body["exit_code"], body["timed_out"], body["out_of_memory"], body["duration"])


def _handles(body: Json) -> list[Handle]:
    return [handle(item) for item in body.get("sandboxes") or ()]


def timestamp(text: str) -> datetime:
    # Python 3.10 reads neither "Z" nor fractions of other than three or six digits.
    text = re.sub(r"\.(\d+)", lambda fraction: f".{fraction[1][:6]:0<6}", text)
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


def optional_timestamp(text: str | None) -> datetime | None:
    return None if text is None else timestamp(text)


def recorded_error(problem: Json | None) -> RametError | None:
    """The failure that a record of durable work carries."""
    return _error(problem, None) if problem else None


def _error(problem: Json, request_id: str | None) -> RametError:
    code = problem["code"]
    return ERRORS_BY_CODE.get(code, RametError)(
        problem.get("detail") or code,
        code=code,
        retryable=problem.get("retryable"),
        request_id=problem.get("request_id") or request_id,
    )


def _unexpected(response: httpx.Response, what: str) -> RametError:
    request = response.request
    advice = ""
    if response.status_code in _SIGN_IN_STATUSES:
        advice = " If a gateway guards it, give its credentials in headers or RAMET_HEADERS."
    return RametError(
        f"{request.method} {request.url.copy_with(query=None)} answered {response.status_code} "
        f"with {what}. Check that this is the URL of a Ramet server.{advice}",
        code="unexpected_response",
        request_id=response.headers.get("X-Request-Id"),
    )
