"""All that happens around a request except the I/O: headers, and what its outcome means."""

from collections.abc import AsyncIterable, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import httpx

from ramet import _answers, _arguments, _secrets
from ramet._call import Call
from ramet._errors import InvalidRequest, RametError, RateLimited, Unauthorized, Unavailable
from ramet._retry import Backoff, Deadline, Failure, retry_after_seconds
from ramet._settings import Settings

_T = TypeVar("_T")

_CONNECT_TIMEOUT_SECONDS = 5
_WRITE_TIMEOUT_SECONDS = 120
_NOT_CONNECTED = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)


@dataclass(frozen=True)
class Setback:
    """An attempt that failed in a way that the next may not."""

    failure: Failure
    cause: str
    request_id: str | None = None
    retry_after: float | None = None


class Server:
    """One client's view of its server."""

    def __init__(
        self, settings: Settings, gateway_headers: Mapping[str, str], retry_timeout: object
    ) -> None:
        self.url = settings.url
        self._api_key = settings.api_key
        self._gateway_headers = gateway_headers
        self._retry_timeout = _arguments.seconds("retry_timeout", retry_timeout)
        # Only ever set, so threads need no lock.
        self._reached = False

    def backoff(self, call: Call[_T]) -> Backoff:
        return Backoff(self._retry_timeout, resumable=not call.starts_over)

    def deadline(self) -> Deadline:
        return Deadline(self._retry_timeout)

    def unconfirmed(self, removal: str) -> Unavailable:
        return Unavailable(
            f"Ramet at {self.url} did not confirm the {removal} in {self._retry_timeout:g} s. "
            f"The {removal} is recorded and will finish by itself."
        )

    def headers(self) -> dict[str, str]:
        headers = {**self._gateway_headers, "User-Agent": "ramet-python"}
        if self._api_key is not None:
            headers["Authorization"] = f"Bearer {self._api_key}"
        return headers

    def request(
        self, call: Call[_T], stream: Iterable[bytes] | AsyncIterable[bytes] | None = None
    ) -> httpx.Request:
        headers = self.headers()
        if call.idempotency_key is not None and call.method != "GET":
            headers["Idempotency-Key"] = call.idempotency_key
        if call.content is not None or stream is not None:
            headers["Content-Type"] = "application/octet-stream"
        timeout = httpx.Timeout(
            connect=_CONNECT_TIMEOUT_SECONDS,
            read=call.read_timeout,
            write=_WRITE_TIMEOUT_SECONDS,
            pool=None,
        )
        try:
            return httpx.Request(
                call.method,
                self.url + call.path,
                params=call.params,
                headers=headers,
                json=call.json,
                content=call.content if stream is None else stream,
                extensions={"timeout": timeout.as_dict()},
            )
        except httpx.InvalidURL as error:
            raise InvalidRequest(f"A name, path or label does not fit a URL: {error}.") from None

    def answered(self, call: Call[_T], response: httpx.Response) -> _T | Setback:
        """The call's result or a setback. Raises the server's error if that is final."""
        self._reached = True
        if response.is_success:
            return _answers.parsed(response, call.parse)
        secrets = [*_secrets.values_in(call.json), *self._gateway_headers.values()]
        error = _answers.refusal(response, secrets)
        if isinstance(error, RateLimited):
            wait = retry_after_seconds(response.headers.get("Retry-After", ""))
            return Setback(Failure.THROTTLED, str(error), error.request_id, wait)
        if isinstance(error, Unavailable):
            # A gateway with an idle limit cuts every long command short, with nothing wrong.
            cut = call.read_timeout is None and _answers.problem_in(response) is None
            return Setback(Failure.CUT if cut else Failure.REFUSED, str(error), error.request_id)
        if isinstance(error, Unauthorized) and self._api_key is None:
            raise Unauthorized(
                f"There is no API key for {self.url}. Pass api_key or set RAMET_API_KEY; "
                "`ramet-server env` prints it. The key in client.env goes only to the URL there.",
                request_id=error.request_id,
            )
        raise error

    def broke(self, error: httpx.RequestError) -> Setback:
        """The setback for a request with no whole answer. Raises if waiting will not help."""
        cause = f"{type(error).__name__}: {error}".rstrip(": .") + "."
        if isinstance(error, httpx.DecodingError):
            raise RametError(
                f"Cannot read the answer of {self.url}. {cause}", code="unexpected_response"
            ) from error
        if not isinstance(error, _NOT_CONNECTED):
            self._reached = True
            timed_out = isinstance(error, httpx.TimeoutException)
            return Setback(Failure.SILENT if timed_out else Failure.CUT, cause)
        if self._reached:
            return Setback(Failure.SILENT, cause)
        raise Unavailable(
            f"No Ramet server answers at {self.url}. {cause} Start one with `ramet-server up` "
            "(`./dev up` in a checkout), or set RAMET_URL."
        ) from error

    def given_up(self, call: Call[_T], last: Setback) -> RametError:
        patience, cause = f"{self._retry_timeout:g} s", last.cause
        # An earlier attempt may have got through, even if the last was only throttled.
        if call.idempotency_key is not None:
            cause += (
                " The call may have taken effect: it is safe to repeat with "
                f"idempotency_key={call.idempotency_key!r}."
            )
        if last.failure is not Failure.THROTTLED:
            message = f"Ramet at {self.url} was unavailable for {patience}. {cause}"
            return Unavailable(message, request_id=last.request_id)
        message = f"The rate limit at {self.url} outlasts the retry_timeout of {patience}. {cause}"
        error = RateLimited(message, request_id=last.request_id)
        error.retry_after = last.retry_after
        return error
