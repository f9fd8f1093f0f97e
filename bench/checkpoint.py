"""A checkpoint's bytes and time against a stock snapshot, and a late step against an early one.

docs/performance.md explains the method.
"""

import argparse
import os
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing, suppress
from pathlib import Path
from statistics import median

from baselines import Stock
from comparison import (
    DISK_MIB,
    IN_USE_MIB,
    MEMORY_MIB,
    MIB,
    WARM_UP_ROUNDS,
    base_template,
    conclude,
    hardware_of,
    run_in_both,
    write_random,
)
from ramet import Ramet, Run, Step
from stack import running_stack

EARLY_STEP, HALF_WINDOW = 10, 8
PROGRESS_STEPS = 100

Samples = dict[str, list[float]]


def small_step(number: int) -> tuple[str, str]:
    """It starts a process, and adds a file that is like no other."""
    return f"step-{number}", f"head -c 16384 /dev/urandom >/workspace/file-{number}"


def time_step(run: Run, number: int) -> tuple[float, float]:
    """The seconds until the step returned, and those that its command took."""
    start = time.perf_counter()
    result = run.step(*small_step(number))
    seconds = time.perf_counter() - start
    if result.exit_code != 0:
        raise RuntimeError(f"Step {number} failed: {result.stderr}")
    return seconds, result.duration


def age(run: Run, steps: int) -> None:
    run.submit([Step(*small_step(number)) for number in range(1, steps + 1)])
    for number in [*range(PROGRESS_STEPS, steps, PROGRESS_STEPS), steps]:
        run.step(*small_step(number))
        print(f"  step {number}", flush=True)


def measure_ageing(old: Run, fresh: Run, late_step: int) -> Samples:
    """The two runs take turns, so that both meet the same warm server and the same machine."""
    lead = late_step - EARLY_STEP
    age(old, lead)
    samples: Samples = defaultdict(list)
    for number in range(1, EARLY_STEP + HALF_WINDOW + 1):
        turns = [("early", fresh, number), ("late", old, lead + number)]
        for name, run, step in turns[:: 1 if number % 2 else -1]:
            seconds, _ = time_step(run, step)
            if number >= EARLY_STEP - HALF_WINDOW:
                samples[name].append(seconds)
    return samples


def allocated_bytes(folder: Path) -> dict[Path, int]:
    sizes = {}
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(FileNotFoundError):
                sizes[path] = path.lstat().st_blocks * 512
    return sizes


def measure_against_stock(
    client: Ramet, run: Run, stock: Stock, state: Path, rounds: int
) -> Samples:
    """A sample of each figure for each round, the warm-up rounds first."""
    samples: Samples = defaultdict(list)

    def ramet(number: int) -> None:
        before = allocated_bytes(state)
        seconds, command_seconds = time_step(run, number)
        grown = (size - before.get(path, 0) for path, size in allocated_bytes(state).items())
        samples["ramet_bytes"].append(sum(size for size in grown if size > 0))
        samples["ramet_seconds"].append(seconds - command_seconds)
        snapshot_id = run.steps()[-1].snapshot_id
        if snapshot_id is None:
            raise RuntimeError(f"Step {number} returned without a checkpoint.")
        samples["ramet_added_bytes"].append(client.get_snapshot(snapshot_id).added_bytes)

    def bare(number: int) -> None:
        stock.parent.run(["sh", "-c", small_step(number)[1]])
        for name, value in stock.time_snapshot().items():
            samples[f"stock_{name}"].append(value)

    first = len(run.steps()) + 1
    for number in range(first, first + WARM_UP_ROUNDS + rounds):
        for way in (ramet, bare) if number % 2 else (bare, ramet):
            way(number)
        times = (
            f"{way} {samples[f'{way}_seconds'][-1] * 1000:5.0f} ms" for way in ("ramet", "stock")
        )
        print(
            f"  {'  '.join(times)}{'  (warm-up)' * (number < first + WARM_UP_ROUNDS)}", flush=True
        )
    return samples


def measure(late_step: int, rounds: int, in_use_mib: int) -> tuple[Samples, Samples]:
    with (
        running_stack() as stack,
        stack.client() as client,
        # On the file system that holds Ramet's own snapshots.
        tempfile.TemporaryDirectory(prefix="ramet-bench-") as scratch,
    ):
        source = client.sandbox(memory_mib=MEMORY_MIB, disk_mib=DISK_MIB)
        hardware = hardware_of(stack, source)
        with closing(Stock(hardware, base_template(stack), DISK_MIB, Path(scratch))) as stock:
            print(f"Filling {in_use_mib} MiB of {MEMORY_MIB}", flush=True)
            run_in_both(source, stock.parent, write_random(in_use_mib))
            old, fresh = client.start_run(source), client.start_run(source)
            source.destroy()
            print(f"Running to step {late_step:,}, with a checkpoint after each", flush=True)
            ageing = measure_ageing(old, fresh, late_step)
            print("Checkpoints and stock snapshots in turn", flush=True)
            return ageing, measure_against_stock(client, fresh, stock, stack.home / "host", rounds)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10, help="measured rounds (default 10)")
    parser.add_argument("--steps", type=int, default=1000, help="the late step (default 1000)")
    parser.add_argument("--in-use-mib", type=int, default=IN_USE_MIB, help="(default 1024)")
    options = parser.parse_args()
    if options.rounds < 1 or options.steps <= EARLY_STEP:
        parser.error(f"--rounds must be at least 1, and --steps more than {EARLY_STEP}")
    if not 1 <= options.in_use_mib <= IN_USE_MIB:
        parser.error(f"--in-use-mib must be 1 to {IN_USE_MIB}")

    ageing, against = measure(options.steps, options.rounds, options.in_use_mib)

    p50 = {name: median(samples[WARM_UP_ROUNDS:]) for name, samples in against.items()}
    early, late = median(ageing["early"]), median(ageing["late"])
    print(f"\n{'p50':22}{'time':>9}{'stored':>14}")
    for title, seconds, size in (
        ("stock", "stock_seconds", "stock_bytes"),
        ("stock, without fsync", "stock_unsynced_seconds", "stock_bytes"),
        ("checkpoint", "ramet_seconds", "ramet_bytes"),
    ):
        print(f"{title:22}{p50[seconds] * 1000:6.0f} ms{p50[size] / MIB:10.2f} MiB")
    print(
        f"Step {EARLY_STEP}: {early * 1000:.0f} ms. Step {options.steps:,}: {late * 1000:.0f} ms."
    )
    unsynced = p50["ramet_seconds"] / p50["stock_unsynced_seconds"]
    print(f"A checkpoint takes {unsynced:.1%} of stock's time without fsync.\n")

    stored = p50["ramet_bytes"] / p50["stock_bytes"]
    taken = p50["ramet_seconds"] / p50["stock_seconds"]
    ratio = late / early
    verdicts = {
        f"{stored:.2%} of a full snapshot's bytes (target: under 2%)": stored < 0.02,
        f"{taken:.1%} of stock's time (target: under 25%)": taken < 0.25,
        f"step {options.steps:,} costs {ratio:.2f}x step 10 (target: at most 1.3)": ratio <= 1.3,
    }
    figures = {"options": vars(options), "against_stock": against, "step_seconds": ageing}
    return conclude("checkpoint", verdicts, figures)


if __name__ == "__main__":
    sys.exit(main())
