"""A web application that runs in a guest, on its localhost. It returns once it listens."""

import base64
import hashlib
import json
import os
import queue
import socket
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PAGE = b"""<!doctype html><title>A preview</title><h1>A preview</h1><p id="said">Connecting</p>
<script>
const socket = new WebSocket(`ws://${location.host}/socket`);
socket.onopen = () => socket.send("hello");
socket.onmessage = ({data}) => {
    said.textContent = data;
    const seen = {data, url: location.href, cookie: document.cookie, framed: top !== self};
    fetch("/reports", {method: "POST", body: JSON.stringify(seen)});
};
const frame = new URLSearchParams(location.search).get("frame");
if (frame) document.body.append(Object.assign(document.createElement("iframe"), {src: frame}));
</script>"""

reports: list[dict[str, object]] = []
events: queue.Queue[bytes] = queue.Queue()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        if self.path.partition("?")[0] == "/":
            self.answer(PAGE, "text/html")
        elif self.path == "/socket":
            self.talk()
        elif self.path == "/events":
            self.stream()
        elif self.path == "/reports":
            self.answer(json.dumps(reports).encode())
        else:
            self.answer(socket.gethostname().encode())

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/events":
            events.put(body)
        elif self.path == "/reports":
            reports.append({**json.loads(body), "headers": str(self.headers)})
        self.answer(body)

    def answer(self, body: bytes, content_type: str = "text/plain") -> None:
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def stream(self) -> None:
        self.send_response(200)
        self.end_headers()
        self.close_connection = True
        while event := events.get():
            self.wfile.write(event)

    def talk(self) -> None:
        """Answers short text frames. As development servers do, it takes only its own origin."""
        if self.headers.get("Origin", "http://localhost:8000") != "http://localhost:8000":
            self.send_error(403)
            return
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
        self.send_response(101)
        self.send_header("Connection", "Upgrade")
        self.send_header("Upgrade", "websocket")
        self.send_header("Sec-WebSocket-Accept", accept)
        self.end_headers()
        self.close_connection = True
        while (head := self.rfile.read(6)).startswith(b"\x81"):
            masked = self.rfile.read(head[1] & 0x7F)
            text = bytes(byte ^ head[2 + index % 4] for index, byte in enumerate(masked))
            reply = text + b" from " + socket.gethostname().encode()
            self.wfile.write(bytes([0x81, len(reply)]) + reply)


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 8000), Handler)
    if os.fork() == 0:
        server.serve_forever()
