"""The default transport, against servers that these tests start on loopback."""

import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from fakes import KEY
from ramet import AsyncRamet, InvalidRequest, Ramet, Unavailable
from ramet._transport import default_transport

# More than the 100 connections that httpx allows by default.
CALLERS = 120


class Listener(ThreadingHTTPServer):
    request_queue_size = CALLERS

    def __init__(self, together):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.targets = []
        self.barrier = threading.Barrier(together, timeout=60)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.targets.append(self.path)
        self.server.barrier.wait()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"templates": []}')

    def log_message(self, *_):
        pass


@pytest.fixture
def listen():
    """Starts a server that answers only once it holds `together` requests."""
    with ExitStack() as cleanup:

        def listen(together=1):
            listener = cleanup.enter_context(Listener(together))
            threading.Thread(target=listener.serve_forever, args=(0.01,)).start()
            cleanup.callback(listener.shutdown)
            return listener

        yield listen


def settings_for(url):
    return default_transport(dict, url)


def test_threads_share_a_client_with_no_cap(listen):
    listener = listen(together=CALLERS)
    with Ramet(listener.url, retry_timeout=0) as client, ThreadPoolExecutor(CALLERS) as pool:
        assert list(pool.map(lambda _: client.templates(), range(CALLERS))) == [[]] * CALLERS


def test_tasks_share_a_client_with_no_cap(listen):
    async def main(url):
        async with AsyncRamet(url, retry_timeout=0) as client:
            return await asyncio.gather(*(client.templates() for _ in range(CALLERS)))

    assert asyncio.run(main(listen(together=CALLERS).url)) == [[]] * CALLERS


def test_closed_port_says_how_to_start_the_server(connect):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(Unavailable, match="ramet-server up"):
            connect(f"http://127.0.0.1:{reserved.getsockname()[1]}").sandbox()


def test_loopback_is_reached_past_the_proxy(connect, listen, monkeypatch):
    proxy, listener = listen(), listen()
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, proxy.url)
    connect(listener.url, api_key=KEY).templates()
    assert (listener.targets, proxy.targets) == (["/v1/templates"], [])


@pytest.mark.parametrize(
    ("host", "proxied"),
    [
        *((host, False) for host in ("localhost", "a.localhost.", "127.0.0.2", "0.0.0.0")),
        *((host, False) for host in ("[::1]", "[::ffff:127.0.0.1]", "exempt.invalid")),
        *((host, True) for host in ("ramet.invalid", "notlocalhost", "localhost.invalid")),
    ],
)
def test_which_hosts_are_proxied(monkeypatch, host, proxied):
    monkeypatch.setenv("https_proxy", "127.0.0.1:1")
    monkeypatch.setenv("no_proxy", "exempt.invalid")
    proxy = settings_for(f"https://{host}:7263")["proxy"]
    assert proxy == ("http://127.0.0.1:1" if proxied else None)


def test_unusable_proxy_is_named(connect, monkeypatch):
    monkeypatch.setenv("all_proxy", "gopher://127.0.0.1:1")
    with pytest.raises(InvalidRequest, match="proxy"):
        connect("http://ramet.invalid")


def test_keepalive_options_are_ones_that_this_system_takes():
    with socket.socket() as probe:
        for option in settings_for("http://localhost")["socket_options"]:
            probe.setsockopt(*option)
        assert probe.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        assert probe.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL) == 10
