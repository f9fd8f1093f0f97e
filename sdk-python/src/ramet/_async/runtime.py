"""What the asynchronous client does differently. `_sync/runtime.py` is its counterpart."""

import functools
import inspect
from collections.abc import (
    AsyncIterator,
    Awaitable,
    Callable,
    Coroutine,
    Generator,
    Iterator,
    Sequence,
)
from contextlib import AbstractAsyncContextManager
from typing import Any, Generic, ParamSpec, TypeVar

import anyio
import anyio.to_thread

_P = ParamSpec("_P")
_T = TypeVar("_T")
_Resource = TypeVar("_Resource", bound=AbstractAsyncContextManager[Any], covariant=True)

sleep = anyio.sleep
blocking = anyio.to_thread.run_sync


class Pending(Coroutine[Any, Any, _Resource], Generic[_Resource]):
    """A coroutine that `async with` can also enter, without `await`."""

    def __init__(self, coroutine: Coroutine[Any, Any, _Resource]) -> None:
        self._coroutine = coroutine

    def __await__(self) -> Generator[Any, None, _Resource]:
        return self._coroutine.__await__()

    def send(self, value: Any) -> Any:
        return self._coroutine.send(value)

    def throw(self, *error: Any) -> Any:
        return self._coroutine.throw(*error)

    def close(self) -> None:
        self._coroutine.close()

    async def __aenter__(self) -> _Resource:
        self._resource = await self._coroutine
        await self._resource.__aenter__()
        return self._resource

    async def __aexit__(self, *error: Any) -> None:
        await self._resource.__aexit__(*error)


def enterable(
    method: Callable[_P, Coroutine[Any, Any, _Resource]],
) -> Callable[_P, Pending[_Resource]]:
    """Lets a method that returns a context manager be used with `await` or `async with`."""

    @functools.wraps(method)
    def start(*args: _P.args, **kwargs: _P.kwargs) -> Pending[_Resource]:
        return Pending(method(*args, **kwargs))

    return start


def uncancellable() -> anyio.CancelScope:
    """For cleaning up: inside a cancelled scope of AnyIO or Trio, every await would fail."""
    return anyio.CancelScope(shield=True)


class _Offloaded(AsyncIterator[bytes]):
    """Not a generator, which an upload that breaks off would leave unclosed."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = pieces

    async def __anext__(self) -> bytes:
        piece = await blocking(lambda: next(self._pieces, None))
        if piece is None:
            raise StopAsyncIteration
        return piece


def iterate(pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
    """For pieces that are read from files."""
    return _Offloaded(pieces)


async def notify(callback: Callable[[_T], object], value: _T) -> None:
    outcome = callback(value)
    if inspect.isawaitable(outcome):
        await outcome


async def run_all(jobs: Sequence[Callable[[], Awaitable[None]]], at_once: int) -> None:
    """Runs every job, whichever of them fail, and then raises the first job's error, if any."""
    errors: dict[int, Exception] = {}
    slots = anyio.Semaphore(at_once)

    async def run(index: int) -> None:
        async with slots:
            try:
                await jobs[index]()
            except Exception as error:
                errors[index] = error

    async with anyio.create_task_group() as group:
        for index in range(len(jobs)):
            group.start_soon(run, index)
    if errors:
        raise errors[min(errors)]
