"""kill -9 of VMMs."""

import os
import random
import signal
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from host import Host, is_alive, sandbox_of
from soak.world import World

_BOOTED_AT = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
_PROGRAMS = ("qemu", "firecracker")
_FOLLOW_A_START = ("restore_", "resume_", "fork_restored", "fork_committed")


@dataclass(frozen=True, order=True)
class _Vmm:
    since: float
    start_ticks: int
    pid: int
    vm_id: str


def kill(world: World, dice: random.Random, phase: str | None) -> str | None:
    """Returns what died, or None if nothing was there to kill.

    A phase does not say whose it is. After a VM's start that is the newest VM. At the others
    every VMM dies, as when a host is lost, so that the one concerned is among them.
    """
    running = sorted(running_on(world.host))
    if not running:
        return None
    if phase is None:
        victims = [dice.choice(running)]
    else:
        victims = running[-1:] if phase.startswith(_FOLLOW_A_START) else running
    return " ".join(each.vm_id for each in victims if _kill(world, each)) or None


def running_on(host: Host) -> list[_Vmm]:
    """From the cgroups, since a VM that is being restored has no record yet."""
    found = []
    for vm_id, folder in host.vm_folders().items():
        # A VM may go while it is read.
        with suppress(OSError):
            members = host.cgroup("pids") / folder.name / "cgroup.procs"
            for pid in map(int, members.read_text().split()):
                program, _, rest = Path(f"/proc/{pid}/stat").read_text().rpartition(")")
                if vm_id.startswith("sb") and program.partition("(")[2].startswith(_PROGRAMS):
                    start_ticks = int(rest.split()[19])
                    found.append(_Vmm(_since(folder, start_ticks), start_ticks, pid, vm_id))
    return found


def _since(folder: Path, start_ticks: int) -> float:
    """When the VMM became a sandbox's, which for one from a pool is long after it started."""
    owner = folder / "owner.json"
    if owner.exists():
        return owner.stat().st_mtime
    return _BOOTED_AT + start_ticks / os.sysconf("SC_CLK_TCK")


def _kill(world: World, vmm: _Vmm) -> bool:
    try:
        descriptor = os.pidfd_open(vmm.pid)
    except ProcessLookupError:
        return False
    try:
        # With the descriptor open, the pid cannot come to mean another process.
        if vmm not in running_on(world.host) or not is_alive(vmm.pid):
            return False
        world.journal.killing(sandbox_of(vmm.vm_id))
        signal.pidfd_send_signal(descriptor, signal.SIGKILL)
    except ProcessLookupError:
        return False
    finally:
        os.close(descriptor)
    return True
