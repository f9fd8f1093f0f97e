"""The `ramet` command through a gateway that asks for a header of its own."""

import select
import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

import pytest

from terminal import Cli

HEADER = "x-gate: open-sesame"


class Gateway(ThreadingTCPServer):
    """Judges each connection by its first request, and relays the rest."""

    daemon_threads = True

    def __init__(self, server_url):
        super().__init__(("127.0.0.1", 0), Visit)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.port_behind = urlsplit(server_url).port
        self.heads = []
        self.terminal_redirects = []

    def refusal(self, head):
        self.heads.append(head)
        if HEADER not in head:
            return "403 Forbidden"
        if "upgrade: websocket" in head and self.terminal_redirects:
            return f"302 Found\r\nLocation: {self.terminal_redirects.pop()}"
        return None


class Visit(BaseRequestHandler):
    def handle(self):
        start = b""
        while b"\r\n\r\n" not in start and (piece := self.request.recv(65536)):
            start += piece
        if refusal := self.server.refusal(start.decode("latin-1").lower()):
            self.request.sendall(f"HTTP/1.1 {refusal}\r\nContent-Length: 0\r\n\r\n".encode())
            return
        with socket.create_connection(("127.0.0.1", self.server.port_behind)) as behind:
            behind.sendall(start)
            relay({self.request: behind, behind: self.request})


def relay(peers):
    with suppress(ConnectionError):
        while piece := (ready := select.select(peers, [], [])[0][0]).recv(65536):
            peers[ready].sendall(piece)


@contextmanager
def gateway_before(stack):
    with Gateway(stack.url) as gateway:
        threading.Thread(target=gateway.serve_forever, daemon=True).start()
        try:
            yield gateway
        finally:
            gateway.shutdown()


@pytest.fixture
def gateway(stack):
    with gateway_before(stack) as gateway:
        yield gateway


@pytest.fixture
def ramet(stack, gateway):
    ramet = Cli(stack)
    ramet.environment |= {"RAMET_URL": gateway.url, "RAMET_API_KEY": stack.api_key}
    return ramet


def test_a_command_passes_only_with_the_header(ramet, sandbox):
    refused = ramet.run("exec", sandbox.sandbox_id, "echo", "in")
    assert refused.returncode == 125
    assert b"RAMET_HEADERS" in refused.stderr

    ramet.environment["RAMET_HEADERS"] = HEADER
    assert ramet("exec", sandbox.sandbox_id, "echo", "in") == "in"


def test_a_terminal_passes_and_takes_the_header_nowhere_else(stack, gateway, ramet, sandbox):
    ramet.environment["RAMET_HEADERS"] = HEADER
    with gateway_before(stack) as elsewhere:
        gateway.terminal_redirects.append(f"ws{elsewhere.url.removeprefix('http')}/login")
        with ramet.on_terminal("shell", sandbox.sandbox_id) as terminal:
            terminal.expect("/workspace# ")
            terminal.type("exit 6\r")
            assert terminal.process.wait() == 6
    assert (gateway.terminal_redirects, elsewhere.heads) == ([], [])
