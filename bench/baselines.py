"""The ways to get a new VM without Ramet. `time` gives the seconds until it has run `true`."""

import os
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from bare_qemu import BareVm, Hardware

_INCOMING = ["-incoming", "defer"]
_ANONYMOUS = "memory-backend-ram"


def _new_folder(scratch: Path) -> Path:
    return Path(tempfile.mkdtemp(dir=scratch))


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _boot(hardware: Hardware, template: Path, disk_mib: int, scratch: Path, memory: str) -> BareVm:
    """Boots and warms a template as hostd does."""
    folder = _new_folder(scratch)
    backing = ["-F", "raw", "-b", str((template / "root.ext4").resolve())]
    create = ["qemu-img", "create", "-q", "-f", "qcow2", *backing, "disk.qcow2", f"{disk_mib}M"]
    subprocess.run(create, cwd=folder, check=True)
    vm = BareVm(hardware, folder, memory, hardware.boot)
    try:
        vm.resume()
        vm.run(["sh", "-c", (template / "warm.sh").read_text()])
        vm.run(["sync"])
    except BaseException:
        vm.close()
        raise
    return vm


class Floor:
    """A restore of the template, its memory mapped privately from a file: no copy, no capture."""

    def __init__(self, hardware: Hardware, template: Path, disk_mib: int, scratch: Path) -> None:
        self._hardware, self._scratch = hardware, scratch
        self._memory = f"memory-backend-file,mem-path={scratch}/template.ram"
        shared = f"{self._memory},share=on"
        with closing(_boot(hardware, template, disk_mib, scratch, shared)) as vm:
            vm.execute("stop")
            vm.transfer("migrate", scratch / "template.state", with_memory=False)
            shutil.copy(vm.folder / "disk.qcow2", scratch / "template.qcow2")

    def time(self) -> float:
        folder = self._prepare()
        start = time.perf_counter()
        with closing(self._launch(folder)) as vm:
            self._restore(vm)
            return time.perf_counter() - start

    def time_with_spare_vmm(self) -> float:
        with closing(self._launch(self._prepare())) as vm:
            start = time.perf_counter()
            self._restore(vm)
            return time.perf_counter() - start

    def time_with_warm_vm(self) -> float:
        with closing(self.start()) as vm:
            vm.execute("stop")
            start = time.perf_counter()
            vm.resume()
            vm.run(["true"])
            return time.perf_counter() - start

    def time_many(self, count: int) -> float:
        """As many start at a time as there are cores, and all stay."""
        folders = [self._prepare() for _ in range(count)]
        with ExitStack() as running, ThreadPoolExecutor(os.cpu_count()) as pool:

            def start_in(folder: Path) -> None:
                self._restore(running.enter_context(closing(self._launch(folder))))

            start = time.perf_counter()
            list(pool.map(start_in, folders))
            return time.perf_counter() - start

    def start(self) -> BareVm:
        """A VM that has run `true`."""
        vm = self._launch(self._prepare())
        try:
            self._restore(vm)
        except BaseException:
            vm.close()
            raise
        return vm

    def _prepare(self) -> Path:
        folder = _new_folder(self._scratch)
        shutil.copy(self._scratch / "template.qcow2", folder / "disk.qcow2")
        return folder

    def _launch(self, folder: Path) -> BareVm:
        return BareVm(self._hardware, folder, self._memory, _INCOMING)

    def _restore(self, vm: BareVm) -> None:
        vm.transfer("migrate-incoming", self._scratch / "template.state", with_memory=False)
        vm.resume()
        vm.run(["true"])


class Stock:
    """QEMU's own full snapshot of a running parent, and a restore of it."""

    def __init__(self, hardware: Hardware, template: Path, disk_mib: int, scratch: Path) -> None:
        self._hardware, self._scratch = hardware, scratch
        self.parent = _boot(hardware, template, disk_mib, scratch, _ANONYMOUS)
        self.pauses: list[float] = []

    def time(self) -> float:
        folder = _new_folder(self._scratch)
        start = time.perf_counter()
        self._save(folder)
        self.pauses.append(time.perf_counter() - start)
        with closing(BareVm(self._hardware, folder, _ANONYMOUS, _INCOMING)) as vm:
            vm.transfer("migrate-incoming", folder / "state", with_memory=True)
            vm.resume()
            vm.run(["true"])
            return time.perf_counter() - start

    def time_pause(self) -> float:
        folder = _new_folder(self._scratch)
        start = time.perf_counter()
        self._save(folder)
        seconds = time.perf_counter() - start
        shutil.rmtree(folder)
        return seconds

    def time_snapshot(self) -> dict[str, float]:
        """The snapshot alone: the seconds until it is written and until it is durable; its size."""
        folder = _new_folder(self._scratch)
        start = time.perf_counter()
        self._save(folder)
        unsynced_seconds = time.perf_counter() - start
        files = list(folder.iterdir())
        for path in (*files, folder):
            _sync(path)
        seconds = time.perf_counter() - start
        size_bytes = sum(path.stat().st_size for path in files)
        shutil.rmtree(folder)
        # So that the next fsync, which may be Ramet's, does not pay for this deletion.
        _sync(self._scratch)
        return {"unsynced_seconds": unsynced_seconds, "seconds": seconds, "bytes": size_bytes}

    def close(self) -> None:
        self.parent.close()

    def _save(self, folder: Path) -> None:
        self.parent.execute("stop")
        self.parent.transfer("migrate", folder / "state", with_memory=True)
        shutil.copy(self.parent.folder / "disk.qcow2", folder)
        self.parent.resume()
