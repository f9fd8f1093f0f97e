"""Sends calls, again if need be, and waits for operations."""

import io
from typing import TypeVar

import httpx

from ramet import _arguments, _calls
from ramet._answers import Handle, Operation
from ramet._async import runtime
from ramet._calls import Call
from ramet._errors import InvalidRequest, Unavailable
from ramet._exchange import Server, Setback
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

    async def send(self, call: Call[_T]) -> _T:
        backoff = self._server.backoff(call)
        while isinstance(outcome := await self._attempt(call), Setback):
            pause = backoff.pause_after(outcome.failure)
            if pause is None:
                raise self._server.given_up(call, outcome)
            await runtime.sleep(pause)
        return outcome

    async def complete(self, call: Call[Operation]) -> list[Handle]:
        operation = await self.send(call)
        while operation.pending_id is not None:
            await runtime.sleep(_POLL_PAUSE_SECONDS)
            operation = await self.send(_calls.poll(operation.pending_id, call))
        return operation.sandboxes

    async def complete_destroy(self, call: Call[Operation]) -> None:
        """The server tries for as long as the host is down, and needs no one to wait for it."""
        operation = await self.send(call)
        deadline = self._server.deadline()
        while operation.pending_id is not None:
            await runtime.sleep(_POLL_PAUSE_SECONDS)
            seconds_left = deadline.seconds_left()
            if seconds_left <= 0:
                raise self._server.unconfirmed_destroy()
            try:
                operation = await self.send(_calls.poll(operation.pending_id, call, seconds_left))
            except Unavailable as error:
                raise self._server.unconfirmed_destroy() from error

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
        request = self._server.request(call)
        if call.max_bytes is None:
            return await self._http.send(request)
        response = await self._http.send(request, stream=True)
        try:
            if not response.is_success:
                await response.aread()
                return response
            content = await _download(response, call.max_bytes)
            return httpx.Response(response.status_code, content=content, request=request)
        finally:
            with runtime.uncancellable():
                await response.aclose()


async def _download(response: httpx.Response, max_bytes: int) -> bytes:
    content = io.BytesIO()
    async for piece in response.aiter_bytes():
        if content.tell() + len(piece) > max_bytes:
            raise InvalidRequest(
                f"The file is larger than max_bytes, which is {max_bytes:,}. Raise it to read more."
            )
        content.write(piece)
    return content.getvalue()
