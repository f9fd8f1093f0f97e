import asyncio
import os
from contextlib import ExitStack, closing

import pytest

from fakes import KEY, URL, Blocking, Clock, FakeServer, created
from ramet import AsyncRamet, Ramet


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path):
    """An empty RAMET_HOME, and none of the settings of whoever runs the tests."""
    for name in list(os.environ):
        if name.startswith("RAMET_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("RAMET_HOME", str(tmp_path))
    return tmp_path


@pytest.fixture(params=["sync", "async"])
def connect(request):
    """Makes a client of each kind in turn. Both are used as the blocking one is."""
    with ExitStack() as cleanup:
        loop = cleanup.enter_context(closing(asyncio.new_event_loop()))

        def connect(*args, **options):
            if request.param == "sync":
                client = Ramet(*args, **options)
            else:
                client = Blocking(AsyncRamet(*args, **options), loop)
            return cleanup.enter_context(closing(client))

        yield connect


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr("ramet._retry.monotonic", lambda: clock.now)
    monkeypatch.setattr("ramet._sync.runtime.sleep", clock.sleep)
    monkeypatch.setattr("ramet._async.runtime.sleep", clock.async_sleep)
    return clock


@pytest.fixture
def server(clock):
    server = FakeServer()
    yield server
    assert not server.script, "The client did not ask for every scripted answer."


@pytest.fixture
def client(connect, server):
    return connect(URL, api_key=KEY, retry_timeout=60, transport=server.transport)


@pytest.fixture
def sandbox(client, server):
    server.answer(created())
    sandbox = client.sandbox()
    server.requests.clear()
    return sandbox
