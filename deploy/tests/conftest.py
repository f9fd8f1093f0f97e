import functools
import hashlib
import http.server
import io
import tarfile
import threading

import pytest


@pytest.fixture
def publish(tmp_path):
    """Serves an archive of scripts, by path, on loopback. Returns its URL and its SHA-256."""

    def publish(scripts):
        path = tmp_path / "release.tar.gz"
        with tarfile.open(path, "w:gz") as archive:
            for name, text in scripts.items():
                member = tarfile.TarInfo(name)
                member.size, member.mode = len(text), 0o755
                archive.addfile(member, io.BytesIO(text.encode()))
        url = f"http://127.0.0.1:{server.server_port}/{path.name}"
        return url, hashlib.sha256(path.read_bytes()).hexdigest()

    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield publish
        server.shutdown()
