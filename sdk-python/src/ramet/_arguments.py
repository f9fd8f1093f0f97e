"""Turns callers' arguments into JSON values, or says why they cannot be.

Ranges are the server's to judge. Messages give types and not values, which may be secrets.
"""

import json
import math
import os
import re
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from datetime import datetime, timezone
from numbers import Integral, Real
from pathlib import Path, PurePath
from typing import TypeVar
from urllib.parse import quote

from ramet._errors import InvalidRequest
from ramet._records import Snapshot

_T = TypeVar("_T")
_Item = TypeVar("_Item")

# HTTP drops the spaces around a header's value.
_IDEMPOTENCY_KEY = re.compile(r"(?! )[ -~]{1,255}(?<! )")


def wrong_type(name: str, expected: str, value: object) -> InvalidRequest:
    return InvalidRequest(f"{name} must be {expected}, not {type(value).__name__}.")


def optional(check: Callable[[str, object], _T], name: str, value: object) -> _T | None:
    return None if value is None else check(name, value)


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise wrong_type(name, "a string", value)
    _utf8(name, value)
    return value


def integer(name: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise wrong_type(name, "an integer", value)
    return int(value)


def boolean(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise wrong_type(name, "True or False", value)
    return value


def seconds(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise wrong_type(name, "a number of seconds", value)
    if not 0 <= float(value) < math.inf:
        raise InvalidRequest(f"{name} must be a finite number of seconds, 0 or more, not {value}.")
    return float(value)


def text_map(name: str, value: object) -> dict[str, str]:
    if not isinstance(value, Mapping):
        raise wrong_type(name, "a mapping of strings to strings", value)
    return {
        text(f"A key of {name}", key): text(f"{name}[{key!r}]", item) for key, item in value.items()
    }


def words(name: str, value: object, example: str) -> tuple[str, ...]:
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise wrong_type(name, f'a list of strings such as ["{example}"]', value)
    items = [text(f"{name}[{index}]", item) for index, item in enumerate(value)]
    # A set's order differs between processes, and a repeated key needs the same request.
    return tuple(sorted(items) if isinstance(value, Set) else items)


def hosts(name: str, value: object) -> tuple[str, ...]:
    return words(name, value, "example.com")


def scopes(name: str, value: object) -> tuple[str, ...]:
    return words(name, value, "exec")


def instant(name: str, value: object) -> str:
    if not isinstance(value, datetime):
        raise wrong_type(name, "a datetime", value)
    if value.utcoffset() is None:
        raise InvalidRequest(f"{name} needs a time zone, as in datetime.now(timezone.utc).")
    try:
        return value.astimezone(timezone.utc).isoformat().replace("+00:00", "Z")
    except OverflowError:
        raise InvalidRequest(f"{name} is outside the years 1 to 9999 in UTC.") from None


def label_filters(name: str, value: object) -> list[str]:
    wanted = optional(text_map, name, value) or {}
    for key in wanted:
        if "=" in key:
            raise InvalidRequest(f"The label key {key!r} cannot contain '='.")
    return [f"{key}={item}" for key, item in wanted.items()]


def content(name: str, value: object) -> bytes:
    if isinstance(value, str):
        return _utf8(name, value)
    if not isinstance(value, bytes | bytearray | memoryview):
        raise wrong_type(name, "a string or bytes", value)
    return bytes(value)


def guest_path(name: str, value: object) -> str:
    return text(name, value.as_posix() if isinstance(value, PurePath) else value)


def local_path(name: str, value: object) -> Path:
    path = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(path, str):
        raise wrong_type(name, "a path", value)
    if not path or "\0" in path:
        raise InvalidRequest(f"{name} cannot be empty, or contain a NUL character.")
    return Path(path)


def guest_paths(name: str, value: object) -> list[str]:
    if isinstance(value, str | bytes) or not isinstance(value, Sequence):
        raise wrong_type(name, "a list of paths", value)
    return [guest_path(f"{name}[{index}]", path) for index, path in enumerate(value)]


def each(name: str, value: object, kind: type[_Item], check: Callable[[_Item], _T]) -> list[_T]:
    """Checks every item of a list. An error says which one it is about."""
    if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
        raise wrong_type(name, f"a list of {kind.__name__}", value)
    checked = []
    for index, item in enumerate(value):
        if not isinstance(item, kind):
            raise wrong_type(f"{name}[{index}]", f"a {kind.__name__}", item)
        try:
            checked.append(check(item))
        except InvalidRequest as error:
            raise InvalidRequest(f"{name}[{index}]: {error}") from None
    return checked


def json_object(name: str, value: object) -> object:
    if not isinstance(value, Mapping):
        raise wrong_type(name, "a mapping", value)
    try:
        return json.loads(text(name, json.dumps(dict(value), allow_nan=False, ensure_ascii=False)))
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidRequest(f"{name} cannot be written as JSON: {error}.") from None


def snapshot_id(name: str, value: object) -> str:
    if not isinstance(value, Snapshot | str):
        raise wrong_type(name, "a snapshot or its id", value)
    return value.snapshot_id if isinstance(value, Snapshot) else text(name, value)


def source(name: str, value: object) -> str:
    if isinstance(value, Snapshot | str):
        return snapshot_id(name, value)
    sandbox_id = getattr(value, "sandbox_id", None)
    if not isinstance(sandbox_id, str):
        raise wrong_type(name, "a sandbox, a snapshot, or the id of either", value)
    return sandbox_id


def callback(name: str, value: object) -> object:
    if not callable(value):
        raise wrong_type(name, "a function", value)
    return value


def command(name: str, value: object) -> str | list[str]:
    if isinstance(value, str):
        return text(name, value)
    if isinstance(value, bytes | bytearray) or not isinstance(value, Sequence):
        raise wrong_type(name, "a string or a list of strings", value)
    return [text(f"{name}[{index}]", word) for index, word in enumerate(value)]


def path_segment(name: str, value: object) -> str:
    segment = text(name, value)
    # Servers and proxies resolve these even when escaped, and would answer for another route.
    if segment in ("", ".", ".."):
        raise InvalidRequest(f"{name} cannot be {segment!r}.")
    return quote(segment, safe="")


def idempotency_key(value: object) -> str:
    """The caller's key, or a new one."""
    if value is None:
        return str(uuid.uuid4())
    key = text("idempotency_key", value)
    if not _IDEMPOTENCY_KEY.fullmatch(key):
        raise InvalidRequest(
            "idempotency_key must be 1 to 255 printable ASCII characters, "
            "with no space at either end."
        )
    return key


def _utf8(name: str, value: str) -> bytes:
    try:
        return value.encode()
    except UnicodeEncodeError as error:
        raise InvalidRequest(
            f"{name} is not valid Unicode: it has a lone surrogate at index {error.start}."
        ) from None
