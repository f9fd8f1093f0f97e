"""A real browser, without a screen."""

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from shutil import which

import pytest

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --no-proxy-server --disable-dev-shm-usage"""


@contextmanager
def browsing(url: str, profile: Path) -> Iterator[None]:
    """Keeps a page open in Chromium, or in the program that RAMET_TEST_BROWSER names."""
    chosen = os.environ.get("RAMET_TEST_BROWSER")
    if chosen == "none":
        pytest.skip("RAMET_TEST_BROWSER is none")
    program = next(filter(None, map(which, [chosen] if chosen else _NAMES)), None)
    if program is None:
        raise RuntimeError("Install Chromium, or set RAMET_TEST_BROWSER to a browser or to none.")
    # Without a debugging port, a headless browser may leave once the page has loaded.
    command = [program, *_FLAGS.split(), f"--user-data-dir={profile}", "--remote-debugging-port=0"]
    if os.geteuid() == 0:
        command.append("--no-sandbox")
    with subprocess.Popen([*command, url], start_new_session=True) as process:
        try:
            yield
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
