"""Runs the workloads and the injector side by side, and then looks for leaks."""

import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing

from host import VMM
from soak import summary
from soak.faults import volumes
from soak.faults.injector import inject
from soak.faults.schedule import Fault, plan
from soak.journal import Journal
from soak.leaks import Baseline
from soak.options import Options, parse
from soak.workloads.parts import prepare
from soak.world import PATIENCE_SECONDS, World
from stack import TIME_SCALE, running_stack

_PROGRESS_SECONDS = 60


def start(world: World, name: str, work: Callable[[], None]) -> threading.Thread:
    def reported() -> None:
        with world.reporting(name):
            work()

    # A call that hangs must not keep the program from reporting it.
    thread = threading.Thread(target=reported, name=name, daemon=True)
    thread.start()
    return thread


def soak(world: World, options: Options, schedule: Sequence[Fault]) -> None:
    baseline = Baseline(world)
    workloads = []
    for part in options.parts:
        with world.reporting(part):
            workloads.append(start(world, part, prepare(part, world, options)))
    world.large_work = [thread for thread in workloads if thread.name.startswith("large")]
    injector = start(world, "the injector", lambda: inject(world, schedule))

    journal, next_progress = world.journal, time.monotonic() + _PROGRESS_SECONDS
    while busy := [thread.name for thread in (injector, *workloads) if thread.is_alive()]:
        if not injector.is_alive():
            world.faults_over.set()
        if time.monotonic() - journal.last_work_at > 2 * PATIENCE_SECONDS * TIME_SCALE:
            journal.report("the soak", [f"no work gets done, and these have not ended: {busy}"])
            return
        if time.monotonic() >= next_progress:
            next_progress += _PROGRESS_SECONDS
            work = journal.work()
            journal.say(
                f"{len(journal.faults)} of {len(schedule)} faults, {work.get('candidates', 0)}"
                f" candidates, {work.get('steps', 0)} steps, {len(journal.violations)} violations"
            )
        baseline.note_jails()
        time.sleep(0.5)
    journal.say("Looking for leaks")
    journal.report("the leak check", baseline.check())


def main() -> int:
    options = parse(sys.argv[1:])
    try:
        schedule = plan(options.seed, options.faults, options.kinds, options.phases)
    except ValueError as error:
        sys.exit(f"error: {error}")
    # So that the server is stopped and the disks are unmounted.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = options.results / f"{time.strftime('%Y%m%d-%H%M%S')}-seed-{options.seed}"
    folder.mkdir(parents=True)
    journal = Journal()
    journal.say(f"Seed {options.seed}: {len(schedule)} faults on {', '.join(options.parts)}")
    settings = {"RAMET_MEMORY_BUDGET_MIB": "8192", "RAMET_VMM": VMM}
    with (
        running_stack(settings, around=volumes.mounted) as stack,
        closing(World(stack, journal)) as world,
    ):
        try:
            with world.reporting("the soak"):
                soak(world, options, schedule)
        finally:
            journal.report("the schedule", summary.coverage(options, journal.faults))
            if journal.violations:
                shutil.copytree(stack.home / "logs", folder / "logs")
            summary.conclude(options, journal, folder)
    return 1 if journal.violations else 0


if __name__ == "__main__":
    sys.exit(main())
