"""The baselines' VMs on Firecracker, without its jailer.

It has no overlay format, and copying a whole disk would slow a baseline unfairly. So no disk is
copied within a timing.
"""

import json
import os
import secrets
import socket
import subprocess
from collections.abc import Sequence
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from bare_vm import BareVm
from stack import wait_until

_DISK = "disk.raw"
_AGENT_PORT = 1024
# While the guest boots, a request to connect may get no answer at all.
_CONNECT_SECONDS = 5
# Firecracker appends these itself.
_APPENDED = ("virtio_mmio.device=", "root=", "pci=")


def _request(api: socket.socket, method: str, path: str, body: object = None) -> Any:
    with closing(HTTPConnection("firecracker")) as connection:
        connection.sock = api
        connection.request(method, path, None if body is None else json.dumps(body).encode())
        response = connection.getresponse()
        answer = response.read()
    if response.status >= 300:
        raise RuntimeError(f"Firecracker refused {method} {path}: {answer.decode()}")
    return json.loads(answer or "null")


def _copy_sparse(source: Path, target: Path) -> None:
    subprocess.run(["cp", "--sparse=always", "--no-preserve=mode", source, target], check=True)


def _unplugged_card() -> dict[str, str]:
    """Firecracker makes a TAP device that it does not find. That one stays down."""
    return {"iface_id": "eth0", "host_dev_name": f"bare{secrets.token_hex(5)}"}


class FirecrackerHardware:
    def __init__(self, vmm_pid: int, kernel_arguments: str, images: Path) -> None:
        binary = os.environ.get("RAMET_FIRECRACKER") or "firecracker"
        self._command = [binary, "--api-sock", "api"]
        api = socket.socket(socket.AF_UNIX)
        api.connect(f"/proc/{vmm_pid}/root/s/api")
        self._config = _request(api, "GET", "/vm/config")
        arguments = (word for word in kernel_arguments.split() if not word.startswith(_APPENDED))
        self._boot_source = {
            "kernel_image_path": f"{images}/vmlinux",
            "initrd_path": f"{images}/initramfs",
            "boot_args": " ".join(arguments),
        }

    def boot(self, folder: Path, root: Path, disk_mib: int, template: Path | None) -> BareVm:
        _copy_sparse(root, folder / _DISK)
        os.truncate(folder / _DISK, disk_mib << 20)
        config = self._config
        (drive,), (card,) = config["drives"], config["network-interfaces"]
        settings = {
            "/machine-config": config["machine-config"] | {"track_dirty_pages": False},
            "/boot-source": self._boot_source,
            f"/drives/{drive['drive_id']}": drive | {"path_on_host": _DISK, "cache_type": "Unsafe"},
            "/network-interfaces/eth0": card | _unplugged_card(),
            "/entropy": config["entropy"],
            "/vsock": config["vsock"] | {"uds_path": "link"},
            "/actions": {"action_type": "InstanceStart"},
        }
        vm = BareFirecracker(self._command, folder)
        try:
            for path, body in settings.items():
                vm.call("PUT", path, body)
        except BaseException:
            vm.close()
            raise
        return vm

    def share_disk(self, template: Path, folder: Path) -> None:
        """A guest that runs only `true` writes nothing to it."""
        (folder / _DISK).symlink_to(template / _DISK)

    def launch(self, folder: Path, template: Path | None) -> BareVm:
        return BareFirecracker(self._command, folder)


class BareFirecracker(BareVm):
    def __init__(self, command: Sequence[str], folder: Path) -> None:
        super().__init__(command, folder)
        self._connect("api").close()

    def call(self, method: str, path: str, body: object) -> None:
        _request(self._connect("api"), method, path, body)

    def save(self, target: Path) -> None:
        self.call("PATCH", "/vm", {"state": "Paused"})
        files = {"snapshot_path": f"{target}/state", "mem_file_path": f"{target}/ram"}
        self.call("PUT", "/snapshot/create", {"snapshot_type": "Full", **files})
        # A snapshot leaves the connection silent, without an end.
        self._hang_up()

    def load(self, saved: Path) -> None:
        snapshot = {
            "snapshot_path": f"{saved}/state",
            "mem_backend": {"backend_type": "File", "backend_path": f"{saved}/ram"},
            "network_overrides": [_unplugged_card()],
        }
        self.call("PUT", "/snapshot/load", snapshot)

    def resume(self) -> None:
        self.call("PATCH", "/vm", {"state": "Resumed"})

    def copy_disk_ahead(self, target: Path) -> None:
        _copy_sparse(self.folder / _DISK, target / _DISK)

    def _dial_agent(self) -> socket.socket:
        return wait_until(self._try_agent, "a bare VM's agent", timeout=300)

    def _try_agent(self) -> socket.socket | None:
        connection = self._connect("link")
        limit = connection.gettimeout()
        connection.settimeout(_CONNECT_SECONDS)
        try:
            connection.sendall(f"CONNECT {_AGENT_PORT}\n".encode())
            # The agent says nothing until it is greeted, so this takes no more than the line.
            if connection.recv(64).startswith(b"OK "):
                connection.settimeout(limit)
                return connection
        except (TimeoutError, ConnectionError):
            pass
        connection.close()
        return None
