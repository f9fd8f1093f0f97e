"""Applies a schedule, one fault at a time."""

import random
import time
from collections.abc import Callable, Sequence

from host import is_alive
from soak.faults import corruption, full_disk, vmms
from soak.faults.schedule import Fault
from soak.world import PATIENCE_SECONDS, World
from stack import SERVICES, wait_until

_TRIES = 5
# A server that has stopped for good would cost every later fault its whole time limit.
_FAILURES_IN_A_ROW = 3

# Each returns what it did, or None if the server never felt it.
_STAGED: dict[str, Callable[[World], str | None]] = {
    "full-host-disk": full_disk.fill_host_disk,
    "full-catalog-disk": full_disk.fill_catalog_disk,
    "corrupt-memory": corruption.corrupt_memory,
    "corrupt-disk": corruption.corrupt_disk,
}


def inject(world: World, schedule: Sequence[Fault]) -> None:
    failures = 0
    for fault in schedule:
        time.sleep(fault.gap_seconds)
        subject = f"the fault {fault.kind}" + (f" at {fault.phase}" if fault.phase else "")
        failures += 1
        with world.reporting(subject):
            dice = random.Random(fault.seed)
            if not any(_strike(world, fault, dice) for _ in range(_TRIES)):
                world.journal.report(subject, [f"it missed {_TRIES} times"])
            failures = 0
        if failures == _FAILURES_IN_A_ROW:
            world.journal.say(f"No more faults: the last {failures} could not be carried out.")
            return


def _strike(world: World, fault: Fault, dice: random.Random) -> bool:
    if fault.kind in _STAGED:
        return _record(world, fault, _STAGED[fault.kind](world))
    old_pid = world.stack.pid(fault.kind) if fault.kind in SERVICES else None
    if fault.phase is None:
        struck = _kill(world, fault, dice)
    else:
        with world.stack.holding(fault.phase) as hold:
            world.wanted_phase = fault.phase
            try:
                wait_until(hold.is_reached, f"the phase {fault.phase}", PATIENCE_SECONDS)
            finally:
                world.wanted_phase = ""
            struck = _kill(world, fault, dice)
    if old_pid is not None:
        world.stack.wait_for_restart(fault.kind, old_pid)
    return struck


def _kill(world: World, fault: Fault, dice: random.Random) -> bool:
    if fault.kind in SERVICES:
        pid = world.stack.kill(fault.kind)
        wait_until(lambda: not is_alive(pid), f"{fault.kind} to die")
        return _record(world, fault, f"pid {pid}")
    if fault.phase is None:
        wait_until(lambda: vmms.running_on(world.host), "a VM to kill")
    return _record(world, fault, vmms.kill(world, dice, fault.phase))


def _record(world: World, fault: Fault, detail: str | None) -> bool:
    if detail is None:
        world.journal.say(f"{fault.kind} missed, and does not count")
        return False
    world.journal.struck(fault.kind, fault.phase, detail)
    return True
