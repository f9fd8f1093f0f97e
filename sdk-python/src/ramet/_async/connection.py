"""Sends calls, again if need be, and waits for operations."""

import io
import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import TypeVar

import httpx

from ramet import _arguments, _calls
from ramet._answers import Operation, Page
from ramet._async import runtime
from ramet._call import Call, Sink
from ramet._errors import InvalidRequest, RateLimited, TimedOut, Unavailable
from ramet._exchange import Server, Setback
from ramet._retry import Deadline
from ramet._transport import default_transport

_T = TypeVar("_T")

# The server holds each poll, so this only spares one that is shutting down and answers at once.
_POLL_PAUSE_SECONDS = 0.05


class AsyncConnection:
    def __init__(self, server: Server, transport: httpx.AsyncBaseTransport | None) -> None:
        if transport is None:
            transport = default_transport(httpx.AsyncHTTPTransport, server.url)
        elif not isinstance(transport, httpx.AsyncBaseTransport):
            raise _arguments.wrong_type("transport", "an httpx.AsyncBaseTransport", transport)
        self._server = server
        self._http = httpx.AsyncClient(transport=transport, trust_env=False)

    async def send(self, call: Call[_T], deadline: Deadline | None = None) -> _T:
        backoff = self._server.backoff(call)
        while isinstance(outcome := await self._attempt(call), Setback):
            asked = outcome.retry_after or 0
            pause = backoff.pause_after(outcome.failure, at_least=asked)
            if pause is None:
                raise self._server.given_up(call, outcome)
            if deadline is not None and (seconds_left := deadline.seconds_left()) <= asked:
                await runtime.sleep(max(0, seconds_left))
                raise TimedOut(f"The timeout passed while Ramet was unavailable. {outcome.cause}")
            await runtime.sleep(pause)
        return outcome

    async def all_pages(self, first: Call[Page[_T]], most_pages: float = math.inf) -> list[_T]:
        page = await self.send(first)
        items, pages = list(page.items), 1
        while page.next_cursor is not None:
            if (pages := pages + 1) > most_pages:
                raise InvalidRequest(
                    f"The list is too long: it goes on after {len(items):,} items."
                )
            params = {**first.params, "cursor": page.next_cursor}
            page = await self.send(replace(first, params=params))
            items += page.items
        return items

    async def poll(
        self,
        call: Callable[[float], Call[_T]],
        is_done: Callable[[_T], bool],
        timeout_seconds: float = math.inf,
    ) -> _T:
        """Asks until the answer is final. `call` is told for how long the server may hold it."""
        deadline = Deadline(timeout_seconds)
        while not is_done(answer := await self.send(call(deadline.seconds_left()), deadline)):
            if deadline.seconds_left() <= 0:
                raise TimedOut(f"It has not ended in {timeout_seconds:g} s, and goes on.")
            await runtime.sleep(_POLL_PAUSE_SECONDS)
        return answer

    async def complete(self, call: Call[Operation]) -> Operation:
        operation = await self.send(call)
        while operation.pending_id is not None:
            await runtime.sleep(_POLL_PAUSE_SECONDS)
            operation = await self.send(_calls.poll(operation.pending_id, call))
        return operation

    async def complete_removal(self, call: Call[Operation], removal: str) -> None:
        """The server tries for as long as the host is down, and needs no one to wait for it."""
        operation = await self.send(call)
        deadline = self._server.deadline()
        while operation.pending_id is not None:
            await runtime.sleep(_POLL_PAUSE_SECONDS)
            seconds_left = deadline.seconds_left()
            if seconds_left <= 0:
                raise self._server.unconfirmed(removal)
            try:
                operation = await self.send(_calls.poll(operation.pending_id, call, seconds_left))
            except (Unavailable, RateLimited) as error:
                raise self._server.unconfirmed(removal) from error

    async def close(self) -> None:
        with runtime.uncancellable():
            await self._http.aclose()

    async def _attempt(self, call: Call[_T]) -> _T | Setback:
        if self._http.is_closed:
            raise InvalidRequest("The client is closed. Make a new one, and `get` the sandbox.")
        try:
            response = await self._receive(call)
        except httpx.RequestError as error:
            return self._server.broke(error)
        return self._server.answered(call, response)

    async def _receive(self, call: Call[_T]) -> httpx.Response:
        if call.source is not None:
            with closing(call.source()) as pieces:
                return await self._http.send(self._server.request(call, runtime.iterate(pieces)))
        request = self._server.request(call)
        if not call.starts_over:
            return await self._http.send(request)
        response = await self._http.send(request, stream=True)
        try:
            if not response.is_success:
                await response.aread()
                return response
            if call.sink is not None:
                await _pour(response, call.sink())
                return httpx.Response(response.status_code, request=request)
            content = await _download(response, call.max_bytes or 0)
            return httpx.Response(response.status_code, content=content, request=request)
        finally:
            with runtime.uncancellable():
                await response.aclose()


async def _pour(response: httpx.Response, sink: Sink) -> None:
    with closing(sink):
        async for piece in response.aiter_bytes():
            await runtime.blocking(sink.write, piece)
        sink.finish()


async def _download(response: httpx.Response, max_bytes: int) -> bytes:
    content = io.BytesIO()
    async for piece in response.aiter_bytes():
        if content.tell() + len(piece) > max_bytes:
            raise InvalidRequest(
                f"The file is larger than max_bytes, which is {max_bytes:,}. Raise it to read more."
            )
        content.write(piece)
    return content.getvalue()
