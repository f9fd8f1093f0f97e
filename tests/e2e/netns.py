"""Network namespaces, which keep a test's traffic and firewall rules off the real machine."""

import ctypes
import functools
import json
import os
import subprocess
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

_T = TypeVar("_T")

_CLONE_NEWNET = 0x40000000
# Python has these calls of its own only from 3.12.
_LIBC = ctypes.CDLL(None, use_errno=True)


def ip(*commands: str) -> None:
    """Runs commands of `ip` in the calling thread's namespace."""
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)


def links(namespace: Path | None = None) -> set[str]:
    """The links of the namespace that is mounted at a path, or else of the caller's."""
    entry = ["nsenter", f"--net={namespace}"] if namespace else []
    listing = json.loads(subprocess.check_output([*entry, "ip", "-json", "link"]))
    return {link["ifname"] for link in listing}


def links_and_tables() -> set[str]:
    """As in `link lo` and `table inet filter`."""
    tables = subprocess.check_output(["nft", "list", "tables"], text=True).splitlines()
    return {*tables, *(f"link {name}" for name in links())}


@functools.cache
def leave_the_real_network() -> None:
    """Moves this process, for good, into a namespace that has only loopback."""
    # The kernel moves only the calling thread, and those that it starts later.
    if others := [each.name for each in threading.enumerate() if each != threading.main_thread()]:
        raise RuntimeError(f"These threads would stay on the real network: {others}")
    _unshare()
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]


class Namespace:
    """A new namespace. It lasts until it is closed, and its sockets and threads have ended."""

    def __init__(self) -> None:
        self._resident = ThreadPoolExecutor(1, "namespace")
        self.call(_unshare)
        # `ip` takes it in place of a name.
        self.thread_id = self.call(threading.get_native_id)

    def call(self, function: Callable[[], _T]) -> _T:
        """The sockets, threads and processes that the function makes belong to the namespace."""
        return self._resident.submit(function).result()

    def close(self) -> None:
        self._resident.shutdown()


def _unshare() -> None:
    if _LIBC.unshare(_CLONE_NEWNET) != 0:
        number = ctypes.get_errno()
        raise OSError(number, f"Cannot make a network namespace: {os.strerror(number)}")
    ip("link set lo up")
