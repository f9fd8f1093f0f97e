"""Moves artifacts, several at once and each only once."""

from collections.abc import Callable, Sequence, Set
from functools import partial
from typing import TypeVar

from ramet import _artifacts
from ramet._artifacts import Unfetched
from ramet._async import runtime
from ramet._async.connection import AsyncConnection
from ramet._call import Call

_T = TypeVar("_T")
_Key = TypeVar("_Key")

_AT_ONCE = 8


async def upload(connection: AsyncConnection, contents: Set[bytes]) -> dict[bytes, str]:
    """Returns each content's artifact id."""
    return await _send_each(connection, _artifacts.upload, contents)


async def fetch(connection: AsyncConnection, records: Sequence[Unfetched[_T]]) -> list[_T]:
    wanted = {artifact_id for record in records for artifact_id in record.artifact_ids}
    downloaded = await _send_each(connection, _artifacts.download, wanted)
    return [record.build(downloaded) for record in records]


async def _send_each(
    connection: AsyncConnection, call: Callable[[_Key], Call[_T]], keys: Set[_Key]
) -> dict[_Key, _T]:
    answers: dict[_Key, _T] = {}
    failed = False

    async def send(key: _Key) -> None:
        nonlocal failed
        # Otherwise a server that is gone would cost a whole `retry_timeout` for every key.
        if failed:
            return
        try:
            answers[key] = await connection.send(call(key))
        except Exception:
            failed = True
            raise

    await runtime.run_all([partial(send, key) for key in keys], _AT_ONCE)
    return answers
