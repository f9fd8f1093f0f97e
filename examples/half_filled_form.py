"""Fork a web session halfway through a form, and finish it in two ways.

The server keeps the session in RAM and the client its cookie on disk. A fork has both.

Run it with `python examples/half_filled_form.py` once Ramet is up.
"""

from ramet import Ramet, Sandbox

SHOP = """\
import http.server, secrets, socketserver, urllib.parse

sessions = {}

class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        cookie = self.headers["Cookie"] or f"session={secrets.token_hex(4)}"
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        sessions.setdefault(cookie, {}).update(urllib.parse.parse_qsl(body))
        self.send_response(200)
        self.send_header("Set-Cookie", cookie)
        self.end_headers()
        self.wfile.write(f"{cookie} {sessions[cookie]}".encode())

server = socketserver.TCPServer(("127.0.0.1", 8000), Handler)
print("listening", flush=True)
server.serve_forever()
"""


def submit(sandbox: Sandbox, field: str) -> str:
    curl = ["curl", "-fsS", "-b", "jar", "-c", "jar", "--data-urlencode", field, "127.0.0.1:8000"]
    return sandbox.exec(curl, check=True).stdout


with Ramet() as client, client.sandbox("python") as parent:
    shop = parent.spawn(["python", "-c", SHOP])
    next(shop.output())
    print("Page one:", submit(parent, "item=fern"))
    for shipping in ("post", "courier"):
        with parent.fork() as fork:
            print("A fork:  ", submit(fork, f"shipping={shipping}"))
    print("Original:", submit(parent, "gift=yes"))
