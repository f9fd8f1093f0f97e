"""A URL reaches a server on a guest's localhost, for programs and for a real browser."""

import random
import socket
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from browser import browsing
from guest import MIB, in_parallel, sh
from stack import TIME_SCALE, wait_until

PORT = 8000
PATIENCE_SECONDS = 120 * TIME_SCALE


class Loopback(httpx.HTTPTransport):
    """Not every resolver knows *.localhost. The Host header is all that the proxy needs."""

    def handle_request(self, request):
        request.url = request.url.copy_with(host="127.0.0.1")
        return super().handle_request(request)


def at(preview, path):
    return httpx.URL(preview.url).copy_with(path=path)


def bare(preview, path):
    return at(preview, path).copy_with(query=None)


def visitor():
    return httpx.Client(transport=Loopback(), timeout=PATIENCE_SECONDS, trust_env=False)


def get(url, **options):
    with visitor() as web:
        return web.get(url, **options)


def refusal(url, **options):
    response = get(url, **options)
    return response.status_code, response.headers.get("X-Ramet-Error")


@contextmanager
def websocket(preview):
    """Yields a function that sends a short text and returns the reply."""
    url = at(preview, "/socket")
    handshake = (
        f"GET {url.raw_path.decode()} HTTP/1.1\r\nHost: {url.netloc.decode()}\r\n"
        "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
    )
    with (
        socket.create_connection(("127.0.0.1", url.port), PATIENCE_SECONDS) as connection,
        connection.makefile("rb") as incoming,
    ):
        connection.sendall(handshake.encode())
        assert incoming.readline().split()[1] == b"101"
        while incoming.readline().strip():
            pass

        def say(text):
            connection.sendall(bytes([0x81, 0x80 | len(text), 0, 0, 0, 0]) + text.encode())
            head = incoming.read(2)
            if not head:
                raise ConnectionResetError
            return incoming.read(head[1]).decode()

        yield say


@pytest.fixture
def app(client):
    sandbox = client.sandbox(template="python")
    sandbox.write_file("app.py", Path(__file__).with_name("preview_app.py").read_bytes())
    sh(sandbox, "python3 app.py >app.log 2>&1")
    return sandbox


def test_requests_and_streams_pass_for_those_who_may(app, stack):
    preview = app.expose(PORT)
    payload = random.randbytes(2 * MIB)
    with visitor() as web:
        assert web.post(at(preview, "/echo"), content=payload).content == payload
        with web.stream("GET", at(preview, "/events")) as response:
            events = response.iter_lines()
            for event in ("one", "two"):
                web.post(at(preview, "/events"), content=event + "\n")
                assert next(events) == event
            web.post(at(preview, "/events"), content="")
            assert list(events) == []

    name = bare(preview, "/name")
    assert refusal(name) == (401, "unauthorized")
    for credential in (stack.api_key, app.issue_token(scopes=["preview"]).token):
        assert get(name, headers={"Authorization": f"Bearer {credential}"}).text == app.sandbox_id
    assert refusal(app.expose(PORT + 1).url) == (502, "not_listening")
    assert at(app.expose(PORT, public=True), "/name") == name
    assert get(name).text == app.sandbox_id


def test_a_fork_has_its_own_url_and_revoking_cuts_websockets(app):
    preview = app.expose(PORT)
    with websocket(preview) as say:
        fork = app.fork()
        assert say("still") == f"still from {app.sandbox_id}"
        assert fork.previews() == []
        forks_preview = fork.expose(PORT)
        with_parents_token = at(preview, "/").copy_with(host=at(forks_preview, "/").host)
        assert refusal(with_parents_token) == (401, "unauthorized")

        app.unexpose(PORT)
        with pytest.raises(ConnectionError):
            say("unexposed")
    assert refusal(preview.url) == (404, "not_found")

    with websocket(forks_preview) as say:
        assert say("hello") == f"hello from {fork.sandbox_id}"
        fork.destroy()
        with pytest.raises(ConnectionError):
            say("destroyed")
    assert refusal(forks_preview.url) == (404, "not_found")


def test_traffic_keeps_a_sandbox_awake_and_wakes_it_only_if_asked_to(app):
    preview = app.expose(PORT)
    with websocket(preview) as say:
        idle_seconds = 2 * TIME_SCALE
        app.update(idle_timeout=idle_seconds)
        overdue = time.monotonic() + 2.5 * idle_seconds
        wait_until(lambda: say("awake") and time.monotonic() > overdue, "the timeout to pass")
        wait_until(lambda: app.info().state == "paused", "a pause under the silent WebSocket")
        with pytest.raises(ConnectionError):
            say("paused")
    app.update(idle_timeout=0)
    assert refusal(preview.url) == (409, "sandbox_paused")

    assert app.expose(PORT, wake=True).url == preview.url
    assert refusal(bare(preview, "/")) == (401, "unauthorized")
    assert app.info().state == "paused"

    names = in_parallel(lambda _: get(at(preview, "/name")).text, range(4))
    assert names == [app.sandbox_id] * 4


def test_a_browser_opens_a_private_url_and_its_page_talks_over_a_websocket(app, tmp_path):
    preview, framed = app.expose(PORT), app.fork().expose(PORT)
    # The second page is in a frame of the first, which is on another site.
    outer = at(preview, "/").copy_add_param("frame", framed.url)

    def report(of):
        return wait_until(lambda: get(at(of, "/reports")).json(), "the page's report")[0]

    with browsing(str(outer), tmp_path):
        top, frame = report(preview), report(framed)

    assert top["data"] == f"hello from {app.sandbox_id}"
    assert top["url"].startswith(f"{bare(preview, '/')}?frame=")
    assert (frame["framed"], frame["url"]) == (True, bare(framed, "/"))
    for seen, own in ((top, preview), (frame, framed)):
        assert httpx.URL(own.url).params["ramet_token"] not in str(seen)
        assert seen["cookie"] == ""
