# Generated from _async/connection.py by generate_sync.py. Do not edit.
"""Sends calls, again if need be, and waits for operations."""

from typing import TypeVar

import httpx

from ramet import _arguments, _calls
from ramet._answers import Handle, Operation
from ramet._calls import Call
from ramet._errors import InvalidRequest
from ramet._exchange import Server, Setback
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

    def send(self, call: Call[_T]) -> _T:
        backoff = self._server.backoff()
        while isinstance(outcome := self._attempt(call), Setback):
            pause = backoff.pause_after(outcome.failure)
            if pause is None:
                raise self._server.given_up(call, outcome)
            runtime.sleep(pause)
        return outcome

    def complete(self, call: Call[Operation]) -> list[Handle]:
        operation = self.send(call)
        while operation.pending_id is not None:
            runtime.sleep(_POLL_PAUSE_SECONDS)
            operation = self.send(_calls.poll(operation.pending_id, call))
        return operation.sandboxes

    def close(self) -> None:
        with runtime.uncancellable():
            self._http.close()

    def _attempt(self, call: Call[_T]) -> _T | Setback:
        if self._http.is_closed:
            raise InvalidRequest("The client is closed. Make a new one, and `get` the sandbox.")
        try:
            response = self._http.send(self._server.request(call))
        except httpx.RequestError as error:
            return self._server.broke(error)
        return self._server.answered(call, response)
