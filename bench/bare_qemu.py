"""QEMU with Ramet's kernel, root and devices, and none of its services."""

import json
import shutil
import socket
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agent_link import AgentLink

_LIMIT_SECONDS = 300
# These describe where Ramet's VM keeps its memory and disk, what its card is in, or how it starts.
_REPLACED = {"-object", "-blockdev", "-netdev", "-incoming"}


class Hardware:
    """Copied from a running sandbox, so that the baselines cannot drift from what they judge."""

    def __init__(self, vmm_pid: int, kernel_arguments: str, images: Path) -> None:
        binary, *words = Path(f"/proc/{vmm_pid}/cmdline").read_text().split("\0")[:-1]
        if "qemu" not in binary:
            raise RuntimeError(f"The baselines are QEMU's, and the sandbox runs on {binary}.")
        self.command = [binary] + [
            word.replace("/vm/sockets/", "").replace("/vm/", "").replace("/vm/", "")
            for before, word in zip(["", *words], words, strict=False)
            if not {before, word} & _REPLACED
        ]
        # A baseline pays for no network: its card is plugged into nothing.
        self.command += ["-netdev", "hubport,id=net,hubid=0"]
        self.memory_mib = int(words[words.index("-m") + 1])
        self.boot = ["-kernel", f"{images}/vmlinux", "-initrd", f"{images}/initramfs"]
        self.boot += ["-append", kernel_arguments]


class BareVm:
    """A stopped QEMU in a folder that already holds `disk.qcow2`."""

    def __init__(
        self, hardware: Hardware, folder: Path, memory: str, arguments: Sequence[str]
    ) -> None:
        self.folder = folder
        self._link: AgentLink | None = None
        disk = "qcow2,node-name=disk,file.driver=file,file.filename=disk.qcow2,cache.no-flush=on"
        backend = f"{memory},id=ram,size={hardware.memory_mib}M"
        with (folder / "log").open("w") as log:
            self._process = subprocess.Popen(
                [*hardware.command, "-object", backend, "-blockdev", disk, *arguments],
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stderr=log,
            )
        self._monitor = self._connect("qmp")
        self._replies = self._monitor.makefile()
        self._migration = ""
        self.execute("qmp_capabilities")

    def execute(self, command: str, arguments: Any = None, descriptors: Sequence[int] = ()) -> None:
        request = json.dumps({"execute": command, "arguments": arguments or {}}).encode()
        socket.send_fds(self._monitor, [request], descriptors)
        while "return" not in self._next_message():
            pass

    def transfer(self, command: str, state: Path, *, with_memory: bool) -> None:
        """Saves (`migrate`) or loads (`migrate-incoming`) straight on the file, unthrottled."""
        wanted = {"events": True, "x-ignore-shared": not with_memory}
        capabilities = [{"capability": name, "state": on} for name, on in wanted.items()]
        self.execute("migrate-set-capabilities", {"capabilities": capabilities})
        self.execute("migrate-set-parameters", {"max-bandwidth": 1 << 40, "announce-rounds": 0})
        with state.open("wb" if command == "migrate" else "rb") as file:
            self.execute("getfd", {"fdname": "state"}, [file.fileno()])
        self._migration = ""
        self.execute(command, {"uri": "fd:state"})
        while self._migration not in ("completed", "failed"):
            self._next_message()
        if self._migration == "failed":
            raise RuntimeError(f"{command} failed: {(self.folder / 'log').read_text()}")

    def resume(self) -> None:
        # A save reports its end a moment before QEMU accepts this.
        while True:
            try:
                return self.execute("cont")
            except RuntimeError as refusal:
                if "not finalized" not in str(refusal):
                    raise

    def run(self, argv: list[str]) -> bytes:
        self._link = self._link or AgentLink(self._connect("link"))
        return self._link.run(argv)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._replies.close()
        self._monitor.close()
        if self._link:
            self._link.close()
        shutil.rmtree(self.folder)

    def _next_message(self) -> Any:
        line = self._replies.readline()
        message: Any = json.loads(line) if line else {"error": (self.folder / "log").read_text()}
        if "error" in message:
            raise RuntimeError(f"QEMU failed: {message['error']}")
        if message.get("event") == "MIGRATION":
            self._migration = message["data"]["status"]
        return message

    def _connect(self, name: str) -> socket.socket:
        deadline = time.monotonic() + _LIMIT_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            connection = socket.socket(socket.AF_UNIX)
            if connection.connect_ex(str(self.folder / name)) == 0:
                connection.settimeout(_LIMIT_SECONDS)
                return connection
            connection.close()
            time.sleep(0.001)
        self._process.kill()
        raise RuntimeError(f"QEMU did not start: {(self.folder / 'log').read_text()}")
