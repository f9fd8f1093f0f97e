"""The baselines' VMs on QEMU."""

import json
import shutil
import socket
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bare_vm import BareVm

# These describe where Ramet's VM keeps its memory and disk, what its card is in, or how it starts.
_REPLACED = {"-object", "-blockdev", "-netdev", "-incoming"}
_DISK = "disk.qcow2"


class QemuHardware:
    def __init__(self, vmm_pid: int, kernel_arguments: str, images: Path) -> None:
        binary, *words = Path(f"/proc/{vmm_pid}/cmdline").read_text().split("\0")[:-1]
        disk = f"qcow2,node-name=disk,file.driver=file,file.filename={_DISK},cache.no-flush=on"
        self._command = [binary] + [
            word.replace("/vm/sockets/", "").replace("/vm/", "")
            for before, word in zip(["", *words], words, strict=False)
            if not {before, word} & _REPLACED
        ]
        # A baseline pays for no network: its card is plugged into nothing.
        self._command += ["-blockdev", disk, "-netdev", "hubport,id=net,hubid=0"]
        self._memory_mib = int(words[words.index("-m") + 1])
        self._boot = ["-kernel", f"{images}/vmlinux", "-initrd", f"{images}/initramfs"]
        self._boot += ["-append", kernel_arguments]

    def boot(self, folder: Path, root: Path, disk_mib: int, template: Path | None) -> BareVm:
        backing = ["-F", "raw", "-b", str(root.resolve())]
        create = ["qemu-img", "create", "-q", "-f", "qcow2", *backing, _DISK, f"{disk_mib}M"]
        subprocess.run(create, cwd=folder, check=True)
        vm = self._start(folder, template, "on", self._boot)
        vm.resume()
        return vm

    def share_disk(self, template: Path, folder: Path) -> None:
        shutil.copy(template / _DISK, folder)

    def launch(self, folder: Path, template: Path | None) -> BareVm:
        return self._start(folder, template, "off", ["-incoming", "defer"])

    def _start(self, folder: Path, template: Path | None, share: str, rest: list[str]) -> BareVm:
        in_file = f"memory-backend-file,mem-path={template}/ram,share={share}"
        memory = f"{in_file if template else 'memory-backend-ram'},id=ram,size={self._memory_mib}M"
        command = [*self._command, "-object", memory, *rest]
        return BareQemu(command, folder, state_has_memory=template is None)


class BareQemu(BareVm):
    def __init__(self, command: Sequence[str], folder: Path, *, state_has_memory: bool) -> None:
        super().__init__(command, folder)
        self._state_has_memory = state_has_memory
        self._monitor = self._connect("qmp")
        self._replies = self._monitor.makefile()
        self._migration = ""
        self._execute("qmp_capabilities")

    def save(self, target: Path) -> None:
        self._execute("stop")
        self._transfer("migrate", target / "state")
        shutil.copy(self.folder / _DISK, target)

    def load(self, saved: Path) -> None:
        self._transfer("migrate-incoming", saved / "state")

    def resume(self) -> None:
        # A save reports its end a moment before QEMU accepts this.
        while True:
            try:
                return self._execute("cont")
            except RuntimeError as refusal:
                if "not finalized" not in str(refusal):
                    raise

    def copy_disk_ahead(self, target: Path) -> None:
        """An overlay is small, so `save` copies it."""

    def close(self) -> None:
        super().close()
        self._replies.close()
        self._monitor.close()

    def _dial_agent(self) -> socket.socket:
        return self._connect("link")

    def _execute(
        self, command: str, arguments: Any = None, descriptors: Sequence[int] = ()
    ) -> None:
        request = json.dumps({"execute": command, "arguments": arguments or {}}).encode()
        socket.send_fds(self._monitor, [request], descriptors)
        while "return" not in self._next_message():
            pass

    def _transfer(self, command: str, state: Path) -> None:
        """Saves (`migrate`) or loads (`migrate-incoming`) straight on the file, unthrottled."""
        wanted = {"events": True, "x-ignore-shared": not self._state_has_memory}
        capabilities = [{"capability": name, "state": on} for name, on in wanted.items()]
        self._execute("migrate-set-capabilities", {"capabilities": capabilities})
        self._execute("migrate-set-parameters", {"max-bandwidth": 1 << 40, "announce-rounds": 0})
        with state.open("wb" if command == "migrate" else "rb") as file:
            self._execute("getfd", {"fdname": "state"}, [file.fileno()])
        self._migration = ""
        self._execute(command, {"uri": "fd:state"})
        while self._migration not in ("completed", "failed"):
            self._next_message()
        if self._migration == "failed":
            raise RuntimeError(f"{command} failed: {self._log()}")

    def _next_message(self) -> Any:
        line = self._replies.readline()
        message: Any = json.loads(line) if line else {"error": self._log()}
        if "error" in message:
            raise RuntimeError(f"QEMU failed: {message['error']}")
        if message.get("event") == "MIGRATION":
            self._migration = message["data"]["status"]
        return message
