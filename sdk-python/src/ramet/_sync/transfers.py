# Generated from _async/transfers.py by generate_sync.py. Do not edit.
"""Moves artifacts, several at once and each only once."""

from collections.abc import Callable, Sequence, Set
from functools import partial
from typing import TypeVar

from ramet import _artifacts
from ramet._artifacts import Unfetched
from ramet._call import Call
from ramet._sync import runtime
from ramet._sync.connection import Connection

_T = TypeVar("_T")
_Key = TypeVar("_Key")

_AT_ONCE = 8


def upload(connection: Connection, contents: Set[bytes]) -> dict[bytes, str]:
    """Returns each content's artifact id."""
    return _send_each(connection, _artifacts.upload, contents)


def fetch(connection: Connection, records: Sequence[Unfetched[_T]]) -> list[_T]:
    wanted = {artifact_id for record in records for artifact_id in record.artifact_ids}
    downloaded = _send_each(connection, _artifacts.download, wanted)
    return [record.build(downloaded) for record in records]


def _send_each(
    connection: Connection, call: Callable[[_Key], Call[_T]], keys: Set[_Key]
) -> dict[_Key, _T]:
    answers: dict[_Key, _T] = {}
    failed = False

    def send(key: _Key) -> None:
        nonlocal failed
        # Otherwise a server that is gone would cost a whole `retry_timeout` for every key.
        if failed:
            return
        try:
            answers[key] = connection.send(call(key))
        except Exception:
            failed = True
            raise

    runtime.run_all([partial(send, key) for key in keys], _AT_ONCE)
    return answers
