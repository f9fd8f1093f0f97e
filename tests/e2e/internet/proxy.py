"""An operator's upstream proxy. It knows CONNECT, and requests with a whole URL."""

import http.client
import select
import socket
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from internet.names import Names
from internet.sockets import PIECE_BYTES


class ProxyRequest(NamedTuple):
    method: str
    target: str
    authorization: str | None


class Proxy:
    def __init__(self, url: str, names: Names) -> None:
        self.url = url
        self.requests: list[ProxyRequest] = []
        self._names = names

    def reset(self) -> None:
        self.requests.clear()

    def serve(self, client: socket.socket) -> None:
        # Unbuffered, so that what follows the head is left for the relay.
        with client.makefile("rb", buffering=0) as head:
            words = head.readline().decode("latin-1").split()
            headers = http.client.parse_headers(head)
        if len(words) != 3:
            return
        method, target, version = words
        self.requests.append(ProxyRequest(method, target, headers["Proxy-Authorization"]))
        url = urlsplit(f"//{target}" if method == "CONNECT" else target)
        server = self._dial(url.hostname or "", url.port or 80)
        if server is None:
            client.sendall(b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n")
            return
        with server:
            if method == "CONNECT":
                client.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
            else:
                del headers["Proxy-Authorization"]
                lines = [f"{method} {target} {version}", *map(": ".join, headers.items()), "", ""]
                server.sendall("\r\n".join(lines).encode("latin-1"))
            _relay(client, server)

    def _dial(self, host: str, port: int) -> socket.socket | None:
        for address in self._names.addresses(host) or [host]:
            with suppress(OSError):
                # A name that the tests do not know must not reach this machine's resolver.
                socket.getaddrinfo(address, port, flags=socket.AI_NUMERICHOST)
                return socket.create_connection((address, port))
        return None


def _relay(one: socket.socket, other: socket.socket) -> None:
    peers = {one: other, other: one}
    while peers:
        for source in select.select(list(peers), [], [])[0]:
            if piece := source.recv(PIECE_BYTES):
                peers[source].sendall(piece)
            else:
                peers.pop(source).shutdown(socket.SHUT_WR)
