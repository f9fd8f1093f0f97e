"""A scripted server, a clock that only moves when told, and answers as the server writes them."""

import base64
import inspect
import json
from collections import deque

import httpx

from ramet import AsyncEvaluation, AsyncRun, AsyncSandbox, AsyncSandboxList

URL = "http://127.0.0.1:1"
KEY = "ramet_secretkey"
ID = "sb" + "a" * 20


class Clock:
    def __init__(self):
        self.now = 0.0
        self.sleeps = []

    def sleep(self, seconds):
        self.sleeps.append(seconds)
        self.now += seconds

    async def async_sleep(self, seconds):
        self.sleep(seconds)


class FakeServer:
    """Gives the scripted answers in order, then `otherwise` for ever.

    An answer is a response, an exception to raise, or a function from the request to either.
    """

    def __init__(self):
        self.requests = []
        self.script = deque()
        self.otherwise = AssertionError("The client sent a request that the test did not expect.")
        self.transport = httpx.MockTransport(self._handle)

    def answer(self, *answers):
        self.script.extend(answers)

    @property
    def routes(self):
        return [f"{request.method} {request.url.path}" for request in self.requests]

    @property
    def keys(self):
        return [request.headers.get("Idempotency-Key") for request in self.requests]

    @property
    def last_json(self):
        return json.loads(self.requests[-1].content)

    def _handle(self, request):
        self.requests.append(request)
        answer = self.script.popleft() if self.script else self.otherwise
        if callable(answer):
            answer = answer(request)
        if isinstance(answer, Exception):
            raise answer
        # httpx ties a response to the client that read it, and tests reuse theirs.
        return httpx.Response(answer.status_code, headers=answer.headers, content=answer.content)


class Blocking:
    """Shows an object of the asynchronous client as its blocking twin, so one test fits both."""

    def __init__(self, target, loop):
        self._target = target
        self._loop = loop

    def __getattr__(self, name):
        value = getattr(self._target, name)
        if not callable(value):
            return value
        return lambda *args, **kwargs: self._finish(value(*args, **kwargs))

    def __enter__(self):
        return self._finish(self._target.__aenter__())

    def __exit__(self, *error):
        return self._finish(self._target.__aexit__(*error))

    def __iter__(self):
        return (Blocking(item, self._loop) for item in self._target)

    def __repr__(self):
        return repr(self._target)

    def _finish(self, value):
        if inspect.isawaitable(value):
            value = self._loop.run_until_complete(value)
        if inspect.isasyncgen(value):
            return self._loop.run_until_complete(_drain(value))
        if isinstance(value, AsyncSandbox | AsyncSandboxList | AsyncEvaluation | AsyncRun):
            return Blocking(value, self._loop)
        return [self._finish(item) for item in value] if isinstance(value, list) else value


async def _drain(items):
    return [item async for item in items]


def sandbox_json(sandbox_id=ID, **changes):
    return {
        "sandbox_id": sandbox_id,
        "name": None,
        "state": "running",
        "reason": None,
        "template": "base",
        "parent_id": None,
        "host_id": "host1",
        "vmm": "qemu",
        "vmm_reason": None,
        "vcpus": 1,
        "memory_mib": 512,
        "disk_mib": 4096,
        "labels": {},
        "token": f"secrettoken-{sandbox_id}",
        "created_at": "2026-01-02T03:04:05Z",
        "shared_memory_bytes": None,
        "private_memory_bytes": None,
        "snapshot_id": None,
        "idle_timeout": 900,
        "max_lifetime": None,
        "auto_resume": None,
        "from_a_newer_server": 1,
    } | changes


def ok(**body):
    return httpx.Response(200, json=body | {"from_a_newer_server": 1})


def created(sandbox_id=ID):
    return httpx.Response(201, json=sandbox_json(sandbox_id))


def forked(*ids):
    return httpx.Response(201, json={"sandboxes": [sandbox_json(each) for each in ids]})


def no_content():
    return httpx.Response(204)


def operation(state, *ids, status=200, error=None):
    sandboxes = [sandbox_json(each) for each in ids]
    body = {"operation_id": "op1", "state": state, "sandboxes": sandboxes, "error": error}
    return httpx.Response(status, json=body)


def problem_json(code, status, retryable=False):
    detail = f"The cause of {code}."
    return {
        "status": status,
        "detail": detail,
        "code": code,
        "retryable": retryable,
        "request_id": "req1",
    }


def problem(code, status, retryable=False):
    return httpx.Response(status, json=problem_json(code, status, retryable))


def ended(exit_code=0, **changes):
    return {
        "exit_code": exit_code,
        "timed_out": False,
        "out_of_memory": False,
        "duration": 0.25,
    } | changes


def ran(stdout=b"", stderr=b"", truncated=False, **changes):
    return ok(
        stdout_base64=_base64(stdout),
        stderr_base64=_base64(stderr),
        truncated=truncated,
        **ended(**changes),
    )


def started():
    return httpx.Response(201, json={"process_id": "p1"})


def page(*chunks, next_offset=None, exit=None):
    """Each chunk is (stream, offset, data)."""
    if next_offset is None:
        next_offset = chunks[-1][1] + len(chunks[-1][2])
    body = [{"stream": s, "offset": o, "data_base64": _base64(data)} for s, o, data in chunks]
    return ok(chunks=body, next_offset=next_offset, exit=exit)


def _base64(data):
    return base64.b64encode(data).decode()
