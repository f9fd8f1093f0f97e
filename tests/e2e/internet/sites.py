"""A web site that records what it is asked.

/                 its name
/echo             the request as JSON: method, path, headers, and the body as text
/bytes/COUNT      so many zeros
/redirect?to=URL  a 302
/stream/KEY       server-sent events: each text that the test puts into `site.stream(KEY)`
/repository.git   a repository with one file, README, over git's smart protocol
/simple/          a package index that has `greeting`
/v1/responses     what `site.model` answers, once a test has set it
"""

import gzip
import json
import queue
import socket
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

from internet.content import Content
from internet.model import Model
from internet.sockets import PIECE_BYTES

ECHO_PORT = 7


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    # Looked up without regard to case.
    headers: Message
    body: bytes
    client_address: str
    port: int


class Site:
    def __init__(self, name: str, ipv4: str, ipv6: str, content: Content) -> None:
        self.name, self.ipv4, self.ipv6, self.content = name, ipv4, ipv6, content
        self.requests: list[Request] = []
        # The protocol and port of each connection and datagram, whatever became of it.
        self.contacts: list[tuple[str, int]] = []
        self.model: Model | None = None
        self._streams: dict[str, queue.SimpleQueue[str | None]] = {}
        self._tls = content.tls_context(name, ipv4, ipv6)

    def stream(self, key: str) -> queue.SimpleQueue[str | None]:
        """Each text is sent at once to the reader of /stream/KEY. None ends the response."""
        return self._streams.setdefault(key, queue.SimpleQueue())

    def reset(self) -> None:
        self.requests.clear()
        self.contacts.clear()
        self.model = None
        while self._streams:
            self._streams.popitem()[1].put(None)

    def serve_http(self, connection: socket.socket) -> None:
        self._note(connection)
        _Exchange(connection, self)

    def serve_https(self, connection: socket.socket) -> None:
        self._note(connection)
        with self._tls.wrap_socket(connection, server_side=True) as secure:
            _Exchange(secure, self)

    def echo(self, connection: socket.socket) -> None:
        self._note(connection)
        while piece := connection.recv(PIECE_BYTES):
            connection.sendall(piece)

    def echo_datagram(self, datagram: bytes) -> bytes:
        self.contacts.append(("udp", ECHO_PORT))
        return datagram

    def _note(self, connection: socket.socket) -> None:
        self.contacts.append(("tcp", connection.getsockname()[1]))


class _Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def __init__(self, connection: socket.socket, site: Site) -> None:
        self._site = site
        self.request, self.client_address = connection, connection.getpeername()
        self.setup()
        try:
            self.handle()
        finally:
            self.finish()

    def log_message(self, format: str, *args: object) -> None:
        """The site's list of requests takes the place of a log."""

    def do_GET(self) -> None:
        client, port = self.client_address[0], self.connection.getsockname()[1]
        request = Request(self.command, self.path, self.headers, self._read_body(), client, port)
        self._site.requests.append(request)
        url = urlsplit(self.path)
        match url.path.split("/")[1:]:
            case [""]:
                self._send(200, self._site.name.encode())
            case ["echo"]:
                self._send(200, _as_json(request), {"Content-Type": "application/json"})
            case ["bytes", count]:
                self._send(200, bytes(int(count)))
            case ["redirect"]:
                self._send(302, b"", {"Location": parse_qs(url.query)["to"][0]})
            case ["stream", key]:
                self._send_stream(self._site.stream(key))
            case ["repository.git", *rest]:
                self._send_git(request, is_listing=rest == ["info", "refs"])
            case ["v1", "responses"] if self._site.model:
                events = self._site.model.answer(request.body)
                self._send(200, events, {"Content-Type": "text/event-stream"})
            case _:
                self._send_file(url.path)

    do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_GET  # noqa: N815 (the base class's names)

    def _read_body(self) -> bytes:
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while length := int(self.rfile.readline() or b"0", 16):
            body += self.rfile.read(length)
            self.rfile.readline()
        self.rfile.readline()
        return body

    def _send(self, status: int, body: bytes, headers: dict[str, str] | None = None) -> None:
        self._start(status, {"Content-Length": str(len(body)), **(headers or {})})
        if self.command != "HEAD":
            self.wfile.write(body)

    def _start(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _send_stream(self, texts: queue.SimpleQueue[str | None]) -> None:
        self._start(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        while (text := texts.get()) is not None:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(text.encode()), text.encode()))
        self.wfile.write(b"0\r\n\r\n")

    def _send_git(self, request: Request, *, is_listing: bool) -> None:
        is_packed = request.headers["Content-Encoding"] == "gzip"
        body = gzip.decompress(request.body) if is_packed else request.body
        options = "--stateless-rpc --advertise-refs" if is_listing else "--stateless-rpc"
        output = self._site.content.run(f"git upload-pack {options} repository.git", body)
        if is_listing:
            output = b"001e# service=git-upload-pack\n0000" + output
        kind = "advertisement" if is_listing else "result"
        self._send(200, output, {"Content-Type": f"application/x-git-upload-pack-{kind}"})

    def _send_file(self, path: str) -> None:
        public = self._site.content.public
        file = public / (path + "index.html" * path.endswith("/")).lstrip("/")
        if file not in public.rglob("*.*"):
            self._send(404, b"There is no such page.")
        else:
            kind = "text/html" if file.suffix == ".html" else "application/octet-stream"
            self._send(200, file.read_bytes(), {"Content-Type": kind})


def _as_json(request: Request) -> bytes:
    headers = {name.lower(): value for name, value in request.headers.items()}
    body = request.body.decode(errors="replace")
    fields = {"method": request.method, "path": request.path, "headers": headers, "body": body}
    return json.dumps(fields).encode()
