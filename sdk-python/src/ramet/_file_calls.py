"""One function for each REST route of a sandbox's files."""

import math
from collections.abc import Generator
from dataclasses import dataclass, replace
from functools import partial

from ramet import _packing
from ramet._answers import Json, Page, timestamp
from ramet._arguments import (
    boolean,
    content,
    guest_path,
    idempotency_key,
    integer,
    local_path,
    path_segment,
    words,
)
from ramet._call import Call, from_json, listing, sandbox_path, waiting
from ramet._errors import InvalidRequest
from ramet._records import FileEvent, FileInfo
from ramet._unpacking import Unpacker

# httpx copies the whole rest of a body after each partial send, so a large one goes in pieces.
_MAX_WHOLE_BYTES = 8 * 1024 * 1024
_PIECE_BYTES = 1024 * 1024


@dataclass(frozen=True)
class EventPage:
    events: list[FileEvent]
    next_offset: int
    ended: bool


def write(sandbox_id: str, path: object, data: object, key: object) -> Call[None]:
    params, body = {"path": guest_path("path", path)}, content("data", data)
    call = Call(
        "PUT", _files(sandbox_id), lambda _: None, params, idempotency_key=idempotency_key(key)
    )
    if len(body) <= _MAX_WHOLE_BYTES:
        return replace(call, content=body)
    return replace(call, source=partial(_pieces, body))


def read(sandbox_id: str, path: object, max_bytes: object) -> Call[bytes]:
    limit, params = _limit(max_bytes), {"path": guest_path("path", path)}
    return Call("GET", _files(sandbox_id), lambda answer: answer.content, params, max_bytes=limit)


def upload(
    sandbox_id: str, local: object, remote: object, exclude: object, key: object
) -> Call[None]:
    root = local_path("local", local)
    patterns = words("exclude", () if exclude is None else exclude, ".git")
    _packing.check_readable(root)
    return Call(
        "PUT",
        f"{_files(sandbox_id)}/archive",
        lambda _: None,
        {"path": guest_path("remote", remote)},
        source=partial(_packing.pack, root, patterns),
        idempotency_key=idempotency_key(key),
    )


def download(sandbox_id: str, remote: object, local: object, max_bytes: object) -> Call[None]:
    limit = math.inf if max_bytes is None else _limit(max_bytes)
    params, sink = (
        {"path": guest_path("remote", remote)},
        partial(Unpacker, local_path("local", local), limit),
    )
    return Call("GET", f"{_files(sandbox_id)}/archive", lambda _: None, params, sink=sink)


def entries(sandbox_id: str, path: object) -> Call[Page[FileInfo]]:
    return listing(f"{_files(sandbox_id)}/entries", _info, {"path": guest_path("path", path)})


def stat(sandbox_id: str, path: object) -> Call[FileInfo]:
    params = {"path": guest_path("path", path)}
    return Call("GET", f"{_files(sandbox_id)}/stat", from_json(_info), params)


def move(sandbox_id: str, path: object, to: object, key: object) -> Call[None]:
    body = {"path": guest_path("path", path), "to": guest_path("to", to)}
    route = f"{_files(sandbox_id)}/moves"
    return Call("POST", route, lambda _: None, json=body, idempotency_key=idempotency_key(key))


def remove(sandbox_id: str, path: object, recursive: object, key: object) -> Call[None]:
    params = {"path": guest_path("path", path), "recursive": boolean("recursive", recursive)}
    route = _files(sandbox_id)
    return Call("DELETE", route, lambda _: None, params, idempotency_key=idempotency_key(key))


def watch(sandbox_id: str, path: object, recursive: object, key: object) -> Call[tuple[str, int]]:
    """Gives the watch's own route, and its first offset."""
    body = {"path": guest_path("path", path), "recursive": boolean("recursive", recursive)}
    route = f"{sandbox_path(sandbox_id)}/watches"

    def started(answer: Json) -> tuple[str, int]:
        return f"{route}/{path_segment('A watch id', answer['watch_id'])}", answer["next_offset"]

    return Call("POST", route, from_json(started), json=body, idempotency_key=idempotency_key(key))


def events(route: str, offset: int, max_wait: float) -> Call[EventPage]:
    def page(answer: Json) -> EventPage:
        found = [FileEvent(type=item["type"], path=item["path"]) for item in answer["events"]]
        return EventPage(found, answer["next_offset"], answer["ended"])

    return Call("GET", f"{route}/events", from_json(page), {"offset": offset, **waiting(max_wait)})


def stop_watch(route: str) -> Call[None]:
    return Call("DELETE", route, lambda _: None)


def _pieces(body: bytes) -> Generator[bytes, None, None]:
    for start in range(0, len(body), _PIECE_BYTES):
        yield body[start : start + _PIECE_BYTES]


def _files(sandbox_id: str) -> str:
    return f"{sandbox_path(sandbox_id)}/files"


def _limit(max_bytes: object) -> int:
    limit = integer("max_bytes", max_bytes)
    if limit < 0:
        raise InvalidRequest(f"max_bytes must be 0 or more, not {limit}.")
    return limit


def _info(item: Json) -> FileInfo:
    return FileInfo(
        **{name: item[name] for name in ("name", "type", "size", "mode", "uid", "gid")},
        modified_at=timestamp(item["modified_at"]),
        link_target=item.get("link_target"),
    )
