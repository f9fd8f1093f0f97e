"""The ways to get a new VM without Ramet. `time` gives the seconds until it has run `true`."""

import os
import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from bare_vm import BareVm, Hardware


def _new_folder(scratch: Path) -> Path:
    return Path(tempfile.mkdtemp(dir=scratch))


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _boot(
    hardware: Hardware, recipe: Path, disk_mib: int, scratch: Path, template: Path | None
) -> BareVm:
    """Boots and warms a guest as hostd does for a template."""
    vm = hardware.boot(_new_folder(scratch), recipe / "root.ext4", disk_mib, template)
    try:
        vm.run(["sh", "-c", (recipe / "warm.sh").read_text()])
        vm.run(["sync"])
    except BaseException:
        vm.close()
        raise
    return vm


def _restore(vm: BareVm, saved: Path) -> None:
    vm.load(saved)
    vm.resume()
    vm.run(["true"])


class Floor:
    """A restore of the template, its memory mapped privately from a file: no copy, no capture."""

    def __init__(self, hardware: Hardware, recipe: Path, disk_mib: int, scratch: Path) -> None:
        self._hardware, self._scratch = hardware, scratch
        self._template = _new_folder(scratch)
        with closing(_boot(hardware, recipe, disk_mib, scratch, self._template)) as vm:
            vm.save(self._template)
            vm.copy_disk_ahead(self._template)

    def time(self) -> float:
        folder = self._prepare()
        start = time.perf_counter()
        with closing(self._launch(folder)) as vm:
            _restore(vm, self._template)
            return time.perf_counter() - start

    def time_with_spare_vmm(self) -> float:
        with closing(self._launch(self._prepare())) as vm:
            start = time.perf_counter()
            _restore(vm, self._template)
            return time.perf_counter() - start

    def time_with_warm_vm(self) -> float:
        with closing(self.start()) as vm:
            start = time.perf_counter()
            vm.run(["true"])
            return time.perf_counter() - start

    def time_many(self, count: int) -> float:
        """As many start at a time as there are cores, and all stay."""
        folders = [self._prepare() for _ in range(count)]
        with ExitStack() as running, ThreadPoolExecutor(os.cpu_count()) as pool:

            def start_in(folder: Path) -> None:
                _restore(running.enter_context(closing(self._launch(folder))), self._template)

            start = time.perf_counter()
            list(pool.map(start_in, folders))
            return time.perf_counter() - start

    def start(self) -> BareVm:
        """A VM that has run `true`."""
        vm = self._launch(self._prepare())
        try:
            _restore(vm, self._template)
        except BaseException:
            vm.close()
            raise
        return vm

    def _prepare(self) -> Path:
        folder = _new_folder(self._scratch)
        self._hardware.share_disk(self._template, folder)
        return folder

    def _launch(self, folder: Path) -> BareVm:
        return self._hardware.launch(folder, self._template)


class Stock:
    """The VMM's own full snapshot of a running parent, and a restore of it."""

    def __init__(self, hardware: Hardware, recipe: Path, disk_mib: int, scratch: Path) -> None:
        self._hardware, self._scratch = hardware, scratch
        self.parent = _boot(hardware, recipe, disk_mib, scratch, None)
        self.pauses: list[float] = []

    def time(self) -> float:
        folder = _new_folder(self._scratch)
        self.parent.copy_disk_ahead(folder)
        start = time.perf_counter()
        self._save(folder)
        self.pauses.append(time.perf_counter() - start)
        with closing(self._hardware.launch(folder, None)) as vm:
            _restore(vm, folder)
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
        self.parent.save(folder)
        self.parent.resume()
