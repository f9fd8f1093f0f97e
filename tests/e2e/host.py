"""What one stack's hostd keeps on this machine, read from outside."""

import json
import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from netns import links, links_and_tables

_CGROUPS = Path("/sys/fs/cgroup")
_CGROUP_V2 = (_CGROUPS / "cgroup.controllers").exists()
CONTROLLERS = ("memory", "pids", "cpu")
VMM = os.environ.get("RAMET_VMM") or "qemu"
_SANDBOX_ID_LENGTH = 22
_STANDBY_PREFIX = "pool-"
_POOLED_SLOTS = int(os.environ.get("RAMET_NETWORK_POOL") or 16)


def sandbox_of(vm_id: str) -> str:
    """A sandbox's first VM has its id. One that a resume or a rollback started adds a suffix."""
    return vm_id[:_SANDBOX_ID_LENGTH]


class Host:
    def __init__(self, home: Path) -> None:
        self.blocks = home / "host" / "blocks"
        self._snapshots = home / "host" / "snapshots"
        self.runtime = (home / "host" / "runtime").resolve(strict=True)
        if self.runtime.parent != Path("/run/ramet").resolve() or not self.runtime.is_mount():
            raise RuntimeError(f"{self.runtime} is not a tmpfs that Ramet mounted.")
        self._slots = self.runtime / "network" / "slots"

    def vm_folders(self) -> dict[str, Path]:
        """By the VM's id. One that came from a pool keeps the name that it had there."""
        owners = {path: self._owner(path.name) for path in self.runtime.glob("vms/*")}
        return {vm_id: path for path, vm_id in owners.items() if vm_id}

    def standbys(self, kind: str = "") -> set[Path]:
        """The folders of VMs that are nobody's; with `warm` or `spare`, those that are ready."""
        folders = self.runtime.glob(f"vms/{_STANDBY_PREFIX}*")
        return {path for path in folders if not self._owner(path.name) and (path / kind).exists()}

    def pools_are_at_rest(self, warm: int, spare: int) -> bool:
        """Whether so many standbys are ready, and nothing is being made or removed."""
        counts = [len(self.standbys(kind)) for kind in ("warm", "spare", "")]
        return counts == [warm, spare, warm + spare]

    def is_of_a_standby(self, file: Path) -> bool:
        """Whether it is in a standby's folder, or is the record of its disk."""
        return any(folder.name in str(file) for folder in self.standbys())

    def _owner(self, name: str) -> str | None:
        if not name.startswith(_STANDBY_PREFIX):
            return name
        try:
            return str(
                json.loads((self.runtime / "vms" / name / "owner.json").read_text())["vm_id"]
            )
        except FileNotFoundError:
            return None

    def vm_ids(self) -> set[str]:
        return set(self.vm_folders())

    def sandbox_ids(self) -> set[str]:
        return set(map(sandbox_of, self.vm_ids()))

    def vm_id(self, sandbox_id: str) -> str:
        """The sandbox's VM. It has two only during a rollback."""
        found = sorted(each for each in self.vm_ids() if sandbox_of(each) == sandbox_id)
        if len(found) != 1:
            raise LookupError(f"{sandbox_id} has the VMs {found}, and should have one.")
        return found[0]

    def vm_folder(self, sandbox_id: str) -> Path:
        return self.vm_folders()[self.vm_id(sandbox_id)]

    def vmm_pid(self, sandbox_id: str) -> int:
        record = self.vm_folder(sandbox_id) / "record.json"
        return int(json.loads(record.read_text())["pid"])

    def snapshot_ids(self) -> set[str]:
        return {path.stem for path in self._snapshots.glob("*")}

    def cgroup(self, controller: str, sandbox_id: str = "") -> Path:
        """A sandbox's cgroup, or else the parent of them all."""
        hierarchy = _CGROUPS if _CGROUP_V2 else _CGROUPS / controller
        name = sandbox_id and self.vm_folder(sandbox_id).name
        return hierarchy / f"ramet-{self.runtime.name}" / name

    def cgroup_pids(self, sandbox_id: str, controller: str = "pids") -> set[int]:
        members = self.cgroup(controller, sandbox_id).rglob("cgroup.procs")
        return {int(pid) for path in members for pid in path.read_text().split()}

    def task_count(self, sandbox_id: str = "") -> int:
        return int((self.cgroup("pids", sandbox_id) / "pids.current").read_text())

    def memory_limit_bytes(self, sandbox_id: str) -> int:
        name = "memory.max" if _CGROUP_V2 else "memory.limit_in_bytes"
        return int((self.cgroup("memory", sandbox_id) / name).read_text())

    def cpu_quota_micros(self, sandbox_id: str) -> int:
        name = "cpu.max" if _CGROUP_V2 else "cpu.cfs_quota_us"
        return int((self.cgroup("cpu", sandbox_id) / name).read_text().split()[0])

    def tmpfs_used_bytes(self) -> int:
        usage = os.statvfs(self.runtime)
        return (usage.f_blocks - usage.f_bfree) * usage.f_frsize

    def tmpfs_held_bytes(self) -> int:
        """Less the jailer's copy of Firecracker in each standby, as those come and go."""
        while True:
            copies, used = self._standby_program_bytes(), self.tmpfs_used_bytes()
            if copies == self._standby_program_bytes():
                return used - copies

    def _standby_program_bytes(self) -> int:
        total = 0
        for folder in self.standbys():
            with suppress(FileNotFoundError):
                total += (folder / "firecracker/vm/root/firecracker").stat().st_size
        return total

    def own_memory_bytes(self, sandbox_id: str = "") -> int:
        """What a sandbox's VMM holds, or else all of them: private pages and the kernel's own."""
        cgroup = self.cgroup("memory", sandbox_id)
        total, cache = (
            ("memory.current", "file") if _CGROUP_V2 else ("memory.usage_in_bytes", "total_cache")
        )
        statistics = dict(map(str.split, (cgroup / "memory.stat").read_text().splitlines()))
        return int((cgroup / total).read_text()) - int(statistics[cache])

    def used_memory_bytes(self) -> int:
        """All that counts against the memory budget."""
        return self.own_memory_bytes() + self.tmpfs_used_bytes()

    def holdings(self) -> set[Path]:
        """Each VM's folder, cgroups, NBD device and slot; snapshots; captures but templates'.

        Standbys come and go with the pools, so `ramet-server gc` and the soak judge those.
        """
        captures = {p for p in self.runtime.glob("captures/*") if not p.name.startswith("tpl")}
        cgroups = {p for name in CONTROLLERS for p in self.cgroup(name).glob("*") if p.is_dir()}
        folders = {*self.runtime.glob("vms/*"), *captures, *self._snapshots.glob("*")}
        owned = {path for path in folders | cgroups if self._owner(path.name)}
        return {*owned, *self.nbd_devices(), *self.held_slots()}

    def held_slots(self) -> dict[Path, str]:
        """Where each VM's network namespace is mounted, with the VM's id."""
        slots = {}
        for record in self.runtime.glob("vms/*/network.json"):
            with suppress(FileNotFoundError):
                number = json.loads(record.read_text())["slot"]
                slots[self._slots / str(number)] = self._owner(record.parent.name) or ""
        return slots

    def network_leftovers(self) -> set[str]:
        """What neither a VM nor the pool accounts for. hostd removes slots in the background."""
        instance = self.runtime.name
        expected = {f"link ramet{instance}", f"table inet ramet_{instance}"}
        found = {each for each in links_and_tables() if instance in each} - expected
        if (spare := self._spare_slots()) > _POOLED_SLOTS:
            found.add(f"{spare} slots that no VM holds")
        if self._slots.exists():
            # A socket that was left open keeps a namespace alive, and so its link to the hub.
            in_hub = {name for name in links(self._slots.with_name("hub")) if "slot" in name}
            found |= in_hub - {f"slot{slot.name}" for slot in self._slots.glob("*")}
        return found

    def network_is_at_rest(self) -> bool:
        """Whether hostd has removed the used slots, and refilled its pool."""
        return self._spare_slots() == _POOLED_SLOTS and not self.network_leftovers()

    def _spare_slots(self) -> int:
        return len(set(self._slots.glob("*")) - set(self.held_slots())) - len(self.standbys())

    def nbd_devices(self) -> dict[Path, str]:
        """The kernel's NBD devices that serve this stack's VMs, each with its VM's id."""
        devices = {}
        for path in Path("/sys/block").glob("nbd*/backend"):
            # A device may go while it is read.
            with suppress(OSError):
                backend = Path(path.read_text().strip())
                if backend.parent == self.runtime / "vms" and (owner := self._owner(backend.name)):
                    devices[Path("/dev", path.parent.name)] = owner
        return devices

    def helper_cgroups(self) -> set[Path]:
        """Those that hostd keeps beside the VMs' parent, for processes of its own."""
        parents = (self.cgroup(controller) for controller in CONTROLLERS)
        return {path for parent in parents for path in parent.parent.glob(f"{parent.name}-*")}

    def files(self) -> set[Path]:
        """Every layer and every file of the block store."""
        layers = {path for path in _files_under(self.runtime) if path.suffix == ".layer"}
        return layers | _files_under(self.blocks)

    def mounts(self) -> set[str]:
        """The lines of this process's mount table that involve the stack's tmpfs or its VMs.

        Slots come and go with the pool, so `network_leftovers` judges those.
        """
        lines = Path("/proc/self/mountinfo").read_text().splitlines()
        return {
            each for each in lines if self.runtime.name in each and f"{self._slots}/" not in each
        }

    def kill_vmm(self, sandbox_id: str) -> None:
        pid = self.vmm_pid(sandbox_id)
        if pid not in self.cgroup_pids(sandbox_id):
            raise RuntimeError(f"{pid} is not a process of {sandbox_id}.")
        os.kill(pid, signal.SIGKILL)

    @contextmanager
    def tmpfs_limited_to(self, size_bytes: int) -> Iterator[None]:
        usage = os.statvfs(self.runtime)
        self._resize_tmpfs(size_bytes)
        try:
            yield
        finally:
            self._resize_tmpfs(usage.f_blocks * usage.f_frsize)

    @contextmanager
    def tasks_limited_to(self, count: int) -> Iterator[None]:
        limit = self.cgroup("pids") / "pids.max"
        original = limit.read_text()
        limit.write_text(str(count))
        try:
            yield
        finally:
            limit.write_text(original)

    def _resize_tmpfs(self, size_bytes: int) -> None:
        subprocess.run(["mount", "-o", f"remount,size={size_bytes}", self.runtime], check=True)


def all_pids() -> set[int]:
    return {int(path.name) for path in Path("/proc").glob("[0-9]*")}


def status(pid: int) -> dict[str, list[str]]:
    """/proc/PID/status, split into words. Empty if the process is gone."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    except (FileNotFoundError, ProcessLookupError):
        return {}
    return {name: value.split() for name, _, value in (line.partition(":") for line in lines)}


def is_alive(pid: int) -> bool:
    # A zombie holds nothing, and in a container nobody may ever reap it.
    fields = status(pid)
    return bool(fields) and (fields["State"][0] != "Z" or fields["Threads"] != ["1"])


def namespaces(pid: int) -> set[str]:
    """The mount, pid and network namespaces, as in `net:[4026531840]`."""
    found = set()
    for kind in ("mnt", "pid", "net"):
        with suppress(OSError):
            found.add(str(Path(f"/proc/{pid}/ns/{kind}").readlink()))
    return found


def _files_under(folder: Path) -> set[Path]:
    return {Path(parent, name) for parent, _, names in os.walk(folder) for name in names}
