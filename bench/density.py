"""The host memory that forks share, that idle ones hold, and that a spill gives back.

docs/performance.md explains the method.
"""

import argparse
import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TypeVar

import stack as tests
from baselines import Floor
from comparison import (
    DISK_MIB,
    MIB,
    base_template,
    conclude,
    hardware_of,
    scratch_in_ram,
    write_random,
)
from memory import held_bytes
from ramet import Sandbox
from servers import Server, running_server

_T = TypeVar("_T")
FILE_MIB, GENERATIONS, FORKS_PER_GENERATION = 512, 8, 4
IDLE_FORKS, BATCH, BARE_VMS = 200, 25, 40
HEAP_MIB, SPILLED, IDLE_SECONDS = 256, 4, 15
# All that the kernel cannot give back at will.
_HELD = ("AnonPages", "Shmem", "SUnreclaim", "KernelStack", "PageTables", "Percpu")
_READ_FILE = "dd if=/dev/shm/data of=/dev/null bs=1M status=none"


def on_each_core(function: Callable[[Sandbox], _T], sandboxes: Iterable[Sandbox]) -> list[_T]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, sandboxes))


def family_bytes(server: Server, file_mib: int) -> tuple[int, int]:
    """What a family holds once all have read a file in RAM: in its layers, and in all."""
    family = [server.client.sandbox(memory_mib=2 * FILE_MIB)]
    family[0].exec(write_random(file_mib), check=True)
    for _ in range(GENERATIONS):
        family += family[-1].fork(FORKS_PER_GENERATION)
    on_each_core(lambda each: each.exec(_READ_FILE, check=True), family)
    held = held_bytes(server.host.vmm_pid(each.sandbox_id) for each in family)
    in_layers = server.host.tmpfs_used_bytes()
    ends = (family[0], family[-1])
    if len({each.exec("md5sum /dev/shm/data", check=True).stdout for each in ends}) != 1:
        raise RuntimeError("The last generation reads other data than the first.")
    on_each_core(Sandbox.destroy, family)
    return in_layers, held


def machine_bytes() -> int:
    fields = (line.split() for line in Path("/proc/meminfo").read_text().splitlines())
    return sum(int(words[1]) * 1024 for words in fields if words[0][:-1] in _HELD)


def idle_bytes(server: Server) -> tuple[float, float]:
    """What each idle fork adds to the whole machine, and each bare VM."""
    with server.client.sandbox() as parent, ExitStack() as running:
        scratch = Path(running.enter_context(scratch_in_ram()))
        bare = hardware_of(server.stack, parent), base_template(server.stack)
        floor = Floor(*bare, DISK_MIB, scratch)
        server.settle()
        before = machine_bytes()
        with ExitStack() as vms:
            for _ in range(BARE_VMS):
                vms.enter_context(closing(floor.start())).run(["true"])
            bare_bytes = (machine_bytes() - before) / BARE_VMS

        before = machine_bytes()
        forks: list[Sandbox] = []
        while len(forks) < IDLE_FORKS:
            forks += parent.fork(BATCH)
            on_each_core(lambda each: each.exec(["true"], check=True), forks[-BATCH:])
            print(f"  {len(forks)} forks", flush=True)
        on_each_core(lambda each: each.exec(["true"], check=True), forks)
        server.settle()
        fork_bytes = (machine_bytes() - before) / len(forks)
        on_each_core(Sandbox.destroy, forks)
        return fork_bytes, bare_bytes


def spill_bytes(server: Server) -> tuple[int, int]:
    """What some sandboxes hold before their spill, and after it."""

    def ask(sandbox: Sandbox, command: str) -> str:
        return sandbox.exec(f"echo {command} >ask && cat answer", check=True).stdout

    def is_spilled(sandbox: Sandbox) -> bool:
        return (sandbox.info().absent_memory_bytes or 0) >= 0.95 * HEAP_MIB * MIB

    pages = HEAP_MIB * MIB // 4096
    server.client.sandbox().destroy()
    server.settle()
    empty = server.host.used_memory_bytes()
    sandboxes = [server.client.sandbox() for _ in range(SPILLED)]
    for each in sandboxes:
        each.write_file("heap.pl", Path(tests.__file__).with_name("stamp_pages.pl").read_bytes())
        each.exec(f"mkfifo ask answer; perl heap.pl {pages} >log 2>&1 &", check=True)
    on_each_core(lambda each: ask(each, f"stamp {sandboxes.index(each)} 0 1"), sandboxes)
    server.settle()
    before = server.host.used_memory_bytes() - empty
    if any(each.info().absent_memory_bytes for each in sandboxes):
        raise RuntimeError("A sandbox was spilled before it could be measured.")
    tests.wait_until(lambda: all(map(is_spilled, sandboxes)), "the sandboxes to be spilled")
    after = server.host.used_memory_bytes() - empty
    for number, each in enumerate(sandboxes):
        if (answer := ask(each, f"check {number} {number}")) != f"0 of {pages} wrong":
            raise RuntimeError(f"A sandbox woke with {answer}.")
    return before, after


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with running_server() as server:
        forks = GENERATIONS * FORKS_PER_GENERATION
        print(f"Reading a {FILE_MIB} MiB file in {forks} forks", flush=True)
        without, with_file = family_bytes(server, 0), family_bytes(server, FILE_MIB)
        in_layers, copies = (
            (a - b) / (FILE_MIB * MIB) for a, b in zip(with_file, without, strict=True)
        )
    with running_server() as server:
        print(f"Keeping {IDLE_FORKS} forks alive", flush=True)
        fork_bytes, bare_bytes = idle_bytes(server)
    with running_server({"RAMET_SPILL_IDLE_SECONDS": str(IDLE_SECONDS)}) as server:
        print(f"Spilling {SPILLED} sandboxes", flush=True)
        before, after = spill_bytes(server)

    print(f"\nThe layers hold {in_layers:.2f} copies of the file")
    print(f"An idle fork holds {fork_bytes / MIB:.1f} MiB, and a bare VM {bare_bytes / MIB:.1f}")
    print(f"The spill took {before // MIB} MiB to {after // MIB}")
    of_bare, left = fork_bytes / bare_bytes, after / before
    verdicts = {
        f"{copies:.2f} copies of the file, all counted (target: at most 1.1)": copies <= 1.1,
        f"an idle fork is {of_bare:.2f}x a bare VM (target: at most 1.2)": of_bare <= 1.2,
        f"a spill leaves {left:.0%} of the memory (target: at most a third)": left <= 1 / 3,
    }
    figures = {
        "file_copies": {"in_layers": in_layers, "in_all": copies},
        "idle_bytes": {"fork": fork_bytes, "bare": bare_bytes},
        "spill_bytes": {"before": before, "after": after},
    }
    return conclude("density", verdicts, figures)


if __name__ == "__main__":
    sys.exit(main())
