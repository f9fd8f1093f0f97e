"""A fork's time against three baselines, and the memory that forks share.

The baselines are the floor, QEMU's own snapshot, and a second server with its network off.
docs/performance.md explains the method.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from baselines import Floor, Stock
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
from host import Host
from internet import ECHO_PORT, running_internet
from memory import held_bytes
from ramet import Ramet, Sandbox
from stack import Stack, running_stack, wait_until

DIRTIED_MIB = 16
SHARED_FILE_MIB, SHARING_FORKS = 256, 8
# Each way comes once in each place, and once after each other way.
ORDERS = (
    ("floor", "stock", "offline", "ramet"),
    ("stock", "ramet", "floor", "offline"),
    ("ramet", "offline", "stock", "floor"),
    ("offline", "floor", "ramet", "stock"),
)
# As an agent's sandbox would. Each fork then has a connection to find and reset.
HOLD_CONNECTION = ["bash", "-c", f"exec 3<>/dev/tcp/one.test/{ECHO_PORT}; sleep infinity &"]


def time_fork(parent: Sandbox) -> float:
    start = time.perf_counter()
    with parent.fork() as child:
        child.exec(["true"], check=True)
        return time.perf_counter() - start


def time_networked_fork(parent: Sandbox, host: Host) -> float:
    seconds = time_fork(parent)
    # Making the next slot would otherwise slow whichever baseline follows, and flatter Ramet.
    wait_until(host.network_is_at_rest, "the pool of network slots to refill")
    return seconds


def measure_times(stack: Stack, client: Ramet, rounds: int) -> dict[str, list[float]]:
    """Seconds for each way in each round, the warm-up rounds first."""
    template, host = base_template(stack), Host(stack.home)
    with (
        running_stack({"RAMET_NETWORK": "off"}) as offline_stack,
        offline_stack.client() as offline_client,
        offline_client.sandbox(memory_mib=MEMORY_MIB, disk_mib=DISK_MIB) as offline_parent,
        client.sandbox(memory_mib=MEMORY_MIB, disk_mib=DISK_MIB) as parent,
        tempfile.TemporaryDirectory(dir="/dev/shm", prefix="ramet-bench-") as scratch,
    ):
        hardware = hardware_of(stack, parent)
        floor = Floor(hardware, template, DISK_MIB, Path(scratch))
        with closing(Stock(hardware, template, DISK_MIB, Path(scratch))) as stock:
            run_in_both(parent, stock.parent, write_random(IN_USE_MIB))
            offline_parent.exec(write_random(IN_USE_MIB), check=True)
            parent.exec(HOLD_CONNECTION, check=True)
            ways: dict[str, Callable[[], float]] = {
                "floor": floor.time,
                "stock": stock.time,
                "ramet": lambda: time_networked_fork(parent, host),
                "offline": lambda: time_fork(offline_parent),
            }
            seconds: dict[str, list[float]] = {name: [] for name in ways}
            for number in range(WARM_UP_ROUNDS + rounds):
                dirty = write_random(DIRTIED_MIB, number * DIRTIED_MIB % IN_USE_MIB)
                run_in_both(parent, stock.parent, dirty)
                offline_parent.exec(dirty, check=True)
                for name in ORDERS[number % len(ORDERS)]:
                    seconds[name].append(ways[name]())
                times = "  ".join(f"{name} {seconds[name][-1] * 1000:5.0f} ms" for name in ways)
                print(f"  {times}{'  (warm-up)' * (number < WARM_UP_ROUNDS)}", flush=True)
            return seconds


def family_bytes(host: Host, client: Ramet, file_mib: int) -> int:
    with client.sandbox(memory_mib=MEMORY_MIB, disk_mib=DISK_MIB) as parent:
        parent.exec(write_random(file_mib), check=True)
        family = [parent, *(parent.fork() for _ in range(SHARING_FORKS))]
        digests = {each.exec(["md5sum", "/dev/shm/data"], check=True).stdout for each in family}
        if len(digests) != 1:
            raise RuntimeError(f"The forks read different data: {digests}")
        held = held_bytes(host.vmm_pid(each.sandbox_id) for each in family)
        for fork in family[1:]:
            fork.destroy()
        return held


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20, help="measured rounds (default 20)")
    rounds = parser.parse_args().rounds
    if rounds < 2:
        parser.error("--rounds must be at least 2")

    with (
        running_internet() as internet,
        running_stack(internet.settings) as stack,
        stack.client() as client,
    ):
        print(f"Forking with {IN_USE_MIB} MiB in use of {MEMORY_MIB}", flush=True)
        seconds = measure_times(stack, client, rounds)
        print(f"Reading a {SHARED_FILE_MIB} MiB file in {SHARING_FORKS} forks", flush=True)
        host = Host(stack.home)
        file_bytes = family_bytes(host, client, SHARED_FILE_MIB) - family_bytes(host, client, 0)

    median = {}
    print(f"\n{'':8}{'p50':>9}{'p95':>9}")
    for name, samples in seconds.items():
        cuts = statistics.quantiles(samples[WARM_UP_ROUNDS:], n=20, method="inclusive")
        median[name] = cuts[9]
        print(f"{name:8}{cuts[9] * 1000:6.0f} ms{cuts[18] * 1000:6.0f} ms")
    print(f"The first fork, which copies all {IN_USE_MIB} MiB: {seconds['ramet'][0]:.2f} s\n")

    over_stock = median["stock"] / median["ramet"]
    of_floor = median["ramet"] / median["floor"]
    for_network = median["ramet"] / median["offline"] - 1
    copies = file_bytes / (SHARED_FILE_MIB * MIB)
    verdicts = {
        f"{over_stock:.2f}x faster than stock (target: at least 4)": over_stock >= 4,
        f"{of_floor:.2f}x the floor (target: at most 2)": of_floor <= 2,
        f"{for_network:+.1%} for the network (target: at most +15%)": for_network <= 0.15,
        f"{copies:.2f} copies of the file in host memory (target: at most 1.2)": copies <= 1.2,
    }
    return conclude("fork", verdicts, {"seconds": seconds, "file_copies": copies})


if __name__ == "__main__":
    sys.exit(main())
