# Generated from _async/connection.py by generate_sync.py. Do not edit.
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
from ramet._call import Call, Sink
from ramet._errors import InvalidRequest, RateLimited, TimedOut, Unavailable
from ramet._exchange import Server, Setback
from ramet._retry import Deadline
from ramet._sync import runtime
from ramet._transport import default_transport

_T = TypeVar("_T")

# The server holds each poll, so this only spares one that is shutting down and answers at once.
_POLL_PAUSE_SECONDS = 0.05


class Connection:
    def __init__(self, server: Server, transport: httpx.BaseTransport | None) -> None:
        if transport is None:
            transport = default_transport(httpx.HTTPTransport, server.url)
        elif not isinstance(transport, httpx.BaseTransport):
            raise _arguments.wrong_type("transport", "an httpx.BaseTransport", transport)
        self._server = server
        self._http = httpx.Client(transport=transport, trust_env=False)

    def send(self, call: Call[_T], deadline: Deadline | None = None) -> _T:
        backoff = self._server.backoff(call)
        while isinstance(outcome := self._attempt(call), Setback):
            asked = outcome.retry_after or 0
            pause = backoff.pause_after(outcome.failure, at_least=asked)
            if pause is None:
                raise self._server.given_up(call, outcome)
            if deadline is not None and (seconds_left := deadline.seconds_left()) <= asked:
                runtime.sleep(max(0, seconds_left))
                raise TimedOut(f"The timeout passed while Ramet was unavailable. {outcome.cause}")
            runtime.sleep(pause)
        return outcome

    def all_pages(self, first: Call[Page[_T]], most_pages: float = math.inf) -> list[_T]:
        page = self.send(first)
        items, pages = list(page.items), 1
        while page.next_cursor is not None:
            if (pages := pages + 1) > most_pages:
                raise InvalidRequest(
                    f"The list is too long: it goes on after {len(items):,} items."
                )
            params = {**first.params, "cursor": page.next_cursor}
            page = self.send(replace(first, params=params))
            items += page.items
        return items

    def poll(
        self,
        call: Callable[[float], Call[_T]],
        is_done: Callable[[_T], bool],
        timeout_seconds: float = math.inf,
    ) -> _T:
        """Asks until the answer is final. `call` is told for how long the server may hold it."""
        deadline = Deadline(timeout_seconds)
        while not is_done(answer := self.send(call(deadline.seconds_left()), deadline)):
            if deadline.seconds_left() <= 0:
                raise TimedOut(f"It has not ended in {timeout_seconds:g} s, and goes on.")
            runtime.sleep(_POLL_PAUSE_SECONDS)
        return answer

    def complete(self, call: Call[Operation]) -> Operation:
        operation = self.send(call)
        while operation.pending_id is not None:
            runtime.sleep(_POLL_PAUSE_SECONDS)
            operation = self.send(_calls.poll(operation.pending_id, call))
        return operation

    def complete_removal(self, call: Call[Operation], removal: str) -> None:
        """The server tries for as long as the host is down, and needs no one to wait for it."""
        operation = self.send(call)
        deadline = self._server.deadline()
        while operation.pending_id is not None:
            runtime.sleep(_POLL_PAUSE_SECONDS)
            seconds_left = deadline.seconds_left()
            if seconds_left <= 0:
                raise self._server.unconfirmed(removal)
            try:
                operation = self.send(_calls.poll(operation.pending_id, call, seconds_left))
            except (Unavailable, RateLimited) as error:
                raise self._server.unconfirmed(removal) from error

    def close(self) -> None:
        with runtime.uncancellable():
            self._http.close()

    def _attempt(self, call: Call[_T]) -> _T | Setback:
        if self._http.is_closed:
            raise InvalidRequest("The client is closed. Make a new one, and `get` the sandbox.")
        try:
            response = self._receive(call)
        except httpx.RequestError as error:
            return self._server.broke(error)
        return self._server.answered(call, response)

    def _receive(self, call: Call[_T]) -> httpx.Response:
        if call.source is not None:
            with closing(call.source()) as pieces:
                return self._http.send(self._server.request(call, runtime.iterate(pieces)))
        request = self._server.request(call)
        if not call.starts_over:
            return self._http.send(request)
        response = self._http.send(request, stream=True)
        try:
            if not response.is_success:
                response.read()
                return response
            if call.sink is not None:
                _pour(response, call.sink())
                return httpx.Response(response.status_code, request=request)
            content = _download(response, call.max_bytes or 0)
            return httpx.Response(response.status_code, content=content, request=request)
        finally:
            with runtime.uncancellable():
                response.close()


def _pour(response: httpx.Response, sink: Sink) -> None:
    with closing(sink):
        for piece in response.iter_bytes():
            runtime.blocking(sink.write, piece)
        sink.finish()


def _download(response: httpx.Response, max_bytes: int) -> bytes:
    content = io.BytesIO()
    for piece in response.iter_bytes():
        if content.tell() + len(piece) > max_bytes:
            raise InvalidRequest(
                f"The file is larger than max_bytes, which is {max_bytes:,}. Raise it to read more."
            )
        content.write(piece)
    return content.getvalue()
