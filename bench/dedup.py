"""The disk chunks of many sandboxes that install the same package, against those of one.

docs/performance.md explains the method.
"""

import argparse
import io
import os
import sys
import sysconfig
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from comparison import conclude
from ramet import Sandbox
from servers import Server, running_server

SANDBOXES = 20
_CONTROL = b"Package: library\nVersion: 1\nArchitecture: all\nMaintainer: -\nDescription: -\n"
_LEFT_OUT = {"__pycache__", "site-packages", "test"}


def make_package() -> bytes:
    """A Debian package of this Python's standard library."""

    def is_wanted(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
        name = Path(entry.name).name
        return entry if name not in _LEFT_OUT and (entry.isdir() or name.endswith(".py")) else None

    control, data = io.BytesIO(), io.BytesIO()
    with tarfile.open(fileobj=control, mode="w", format=tarfile.GNU_FORMAT) as archive:
        entry = tarfile.TarInfo("./control")
        entry.size = len(_CONTROL)
        archive.addfile(entry, io.BytesIO(_CONTROL))
    with tarfile.open(fileobj=data, mode="w", format=tarfile.GNU_FORMAT) as archive:
        archive.add(sysconfig.get_path("stdlib"), "./opt/library", filter=is_wanted)
    members = {
        "debian-binary": b"2.0\n",
        "control.tar": control.getvalue(),
        "data.tar": data.getvalue(),
    }
    return b"!<arch>\n" + b"".join(
        f"{name:16}{0:<12}{0:<6}{0:<6}{644:<8}{len(body):<10}`\n".encode() + body
        for name, body in members.items()
    )


def installed_disk(server: Server, package: bytes) -> Sandbox:
    """A sandbox that holds only the disk of a snapshot, so that no chunk of memory is counted."""
    with server.client.sandbox() as sandbox:
        sandbox.write_file("/dev/shm/library.deb", package)
        sandbox.exec("dpkg -i /dev/shm/library.deb && sync", check=True, timeout=600)
        snapshot = sandbox.snapshot()
    holder = server.client.restore(snapshot, disk_only=True)
    server.client.delete_snapshot(snapshot.snapshot_id)
    return holder


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    package = make_package()
    print(f"Installing {len(package) >> 20} MiB in {SANDBOXES} sandboxes", flush=True)
    with running_server() as server, ThreadPoolExecutor(os.cpu_count()) as pool:
        installed_disk(server, package)
        one = server.stack.collect_garbage()["tenant_chunks"]
        list(pool.map(lambda _: installed_disk(server, package), range(SANDBOXES - 1)))
        every = server.stack.collect_garbage()["tenant_chunks"]

    verdict = f"{every} chunks against {one}: {every / one:.2f}x (target: at most 1.5)"
    return conclude("dedup", {verdict: every <= 1.5 * one}, {"chunks": {"one": one, "all": every}})


if __name__ == "__main__":
    sys.exit(main())
