"""What a fork costs as guests, chains and batches grow; a create; and an exec's round trip.

docs/performance.md explains the method.
"""

import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from baselines import Floor
from comparison import DISK_MIB, base_template, conclude, hardware_of, scratch_in_ram
from ramet import Sandbox
from rounds import Samples, medians, rounds_option, take_turns
from servers import NO_POOLS, Server, running_server

LARGE_MIB, DEPTH, BATCH = 8192, 64, 32
MOST_BATCH_ROUNDS = 3
EXECS_PER_SAMPLE = 20
POOLS = ("warm", "empty")


def descendant(sandbox: Sandbox, depth: int) -> Sandbox:
    """Each generation leaves a file in RAM, so that none of its layers is wholly hidden."""
    for number in range(depth):
        sandbox.write_file(f"/dev/shm/generation-{number}", os.urandom(16384))
        with sandbox:
            child = sandbox.fork()
        sandbox = child
    return sandbox


def time_batch(server: Server, parent: Sandbox) -> float:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        start = time.perf_counter()
        children = parent.fork(BATCH)
        list(pool.map(lambda child: child.exec(["true"], check=True), children))
        seconds = time.perf_counter() - start
        list(pool.map(Sandbox.destroy, children))
    server.settle()
    return seconds


def time_each(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    for _ in range(EXECS_PER_SAMPLE):
        call()
    return (time.perf_counter() - start) / EXECS_PER_SAMPLE


def measure(rounds: int) -> Samples:
    with ExitStack() as running:
        servers = {
            "warm": running.enter_context(running_server()),
            "empty": running.enter_context(running_server(NO_POOLS)),
        }
        stack = servers["warm"].stack
        parents = {pools: descendant(each.client.sandbox(), 1) for pools, each in servers.items()}
        scratch = Path(running.enter_context(scratch_in_ram()))
        floor = Floor(hardware_of(stack, parents["warm"]), base_template(stack), DISK_MIB, scratch)

        forks: dict[str, Callable[[], float]] = {}
        for pools, server in servers.items():
            sources = {
                "small": parents[pools],
                "large": descendant(server.client.sandbox(memory_mib=LARGE_MIB), 1),
                "deep": descendant(server.client.sandbox(), DEPTH),
            }
            server.settle()
            for name, source in sources.items():
                forks[f"{name}, {pools}"] = partial(server.time_start, source.fork)
        print(f"Forking 512 MiB, {LARGE_MIB} MiB, and depth {DEPTH}", flush=True)
        seconds = take_turns(forks, rounds)

        print("Creating", flush=True)
        creates = {
            f"create, {k}": partial(s.time_start, s.client.sandbox) for k, s in servers.items()
        }
        floors = {"floor": floor.time, "pooled floor": floor.time_with_warm_vm}
        seconds |= take_turns({**floors, **creates}, rounds)

        print(f"Starting {BATCH} at once", flush=True)
        batches = {f"batch, {k}": partial(time_batch, s, parents[k]) for k, s in servers.items()}
        batches["batch of floors"] = partial(floor.time_many, BATCH)
        seconds |= take_turns(batches, min(rounds, MOST_BATCH_ROUNDS), warm_up_rounds=0)

        print("Running `true`", flush=True)
        with closing(floor.start()) as bare:
            execs = {
                "agent call": partial(time_each, partial(bare.run, ["true"])),
                "exec": partial(time_each, partial(parents["warm"].exec, ["true"], check=True)),
            }
            return seconds | take_turns(execs, rounds)


def main() -> int:
    seconds = measure(rounds_option(__doc__, 12))
    p50 = medians(seconds)
    verdicts = {}

    def compare(name: str, baseline: str, most: float) -> None:
        ratio = p50[name] / p50[baseline]
        verdicts[f"{name}: {ratio:.2f}x {baseline} (target: at most {most})"] = ratio <= most

    for pools in POOLS:
        compare(f"large, {pools}", f"small, {pools}", 1.25)
        compare(f"deep, {pools}", f"small, {pools}", 1.25)
        compare(f"batch, {pools}", "batch of floors", 1.25)
    compare("create, warm", "floor", 0.5)
    print(f"A create with empty pools: {p50['create, empty'] / p50['floor']:.2f}x the floor")
    print(f"A warm one: {p50['create, warm'] / p50['pooled floor']:.1f}x the floor with a warm VM")
    added_ms = (p50["exec"] - p50["agent call"]) * 1000
    verdicts[f"exec: {added_ms:+.1f} ms on an agent call (target: at most +5)"] = added_ms <= 5
    return conclude("scale", verdicts, {"seconds": seconds})


if __name__ == "__main__":
    sys.exit(main())
