"""A real PostgreSQL server for a test. `need_postgres` in deploy/toolchain puts it on PATH."""

import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_PATIENCE_SECONDS = 120


@contextmanager
def running_postgres(folder: Path, listen_address: str = "127.0.0.1") -> Iterator[str]:
    """Yields the JDBC URL, with user and password. A folder used before keeps its data and URL."""
    folder.mkdir(parents=True, exist_ok=True)
    port = _port_of(folder, listen_address)
    log = folder / "postgres.log"
    with log.open("wb") as output:
        server = subprocess.Popen(
            ["bash", Path(__file__).with_suffix(".sh"), folder, listen_address, port],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while b"ready to accept connections" not in log.read_bytes():
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"PostgreSQL did not start:\n{log.read_text(errors='replace')}")
            time.sleep(0.05)
        password = (folder / "password").read_text().strip()
        yield f"jdbc:postgresql://{listen_address}:{port}/ramet?user=ramet&password={password}"
    finally:
        server.send_signal(signal.SIGINT)
        server.wait(_PATIENCE_SECONDS)


def _port_of(folder: Path, address: str) -> str:
    record = folder / "port"
    if not record.exists():
        with socket.create_server((address, 0)) as probe:
            record.write_text(str(probe.getsockname()[1]))
    return record.read_text()
