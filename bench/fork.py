"""A fork's time and its parent's pause against the baselines, and where the time goes.

The baselines are the floor, a stock snapshot, and servers without pools and without a network.
docs/performance.md explains the method.
"""

import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from baselines import Floor, Stock
from comparison import (
    DISK_MIB,
    IN_USE_MIB,
    MEMORY_MIB,
    base_template,
    conclude,
    hardware_of,
    run_in_both,
    scratch_in_ram,
    write_random,
)
from internet import ECHO_PORT, running_internet
from ramet import Sandbox
from rounds import Samples, medians, rounds_option, take_turns
from servers import NO_POOLS, Server, running_server

DIRTIED_MIB = 16
FIRST_FORK_ROUNDS = 5
PAUSE = "capture.pause"
# As an agent's sandbox would. Each fork then has a connection to find and reset.
HOLD_CONNECTION = ["bash", "-c", f"exec 3<>/dev/tcp/one.test/{ECHO_PORT}; sleep infinity &"]
REWRITE_ALL = "dd if=/dev/shm/data of=/dev/shm/data bs=1M conv=notrunc status=none"


class Parent:
    """A sandbox, with the phases of each of its forks."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self.sandbox: Sandbox = server.client.sandbox(memory_mib=MEMORY_MIB, disk_mib=DISK_MIB)
        self.phases: Samples = defaultdict(list)

    def time_fork(self) -> float:
        seconds, phases = self.server.time_fork(self.sandbox)
        for name, value in phases.items():
            self.phases[name].append(value)
        return seconds

    def time_pause(self) -> float:
        return self.server.time_fork(self.sandbox)[1][PAUSE]


def run_in_all(parents: dict[str, Parent], stock: Stock, command: list[str]) -> None:
    first, *others = parents.values()
    run_in_both(first.sandbox, stock.parent, command)
    for parent in others:
        parent.sandbox.exec(command, check=True)


def measure(rounds: int) -> tuple[Samples, Samples, Samples]:
    """Seconds for each way, for each phase of a fork, and for the pauses."""
    with ExitStack() as running:
        online = running.enter_context(running_internet()).settings
        # A server adds an address to the host, which outdates the rules in earlier servers' slots.
        settings = {"empty": online | NO_POOLS, "warm": online, "offline": {"RAMET_NETWORK": "off"}}
        parents = {
            name: Parent(running.enter_context(running_server(each)))
            for name, each in settings.items()
        }
        warm = parents["warm"]
        scratch = Path(running.enter_context(scratch_in_ram()))
        bare = hardware_of(warm.server.stack, warm.sandbox), base_template(warm.server.stack)
        floor = Floor(*bare, DISK_MIB, scratch)
        stock = running.enter_context(closing(Stock(*bare, DISK_MIB, scratch)))
        run_in_all(parents, stock, write_random(IN_USE_MIB))
        for name in ("warm", "empty"):
            parents[name].sandbox.exec(HOLD_CONNECTION, check=True)

        def dirty(number: int) -> None:
            run_in_all(parents, stock, write_random(DIRTIED_MIB, number * DIRTIED_MIB % IN_USE_MIB))

        ways: dict[str, Callable[[], float]] = {
            "floor": floor.time,
            "pooled floor": floor.time_with_spare_vmm,
            "stock": stock.time,
            **{name: parent.time_fork for name, parent in parents.items()},
        }
        print(f"Forking with {IN_USE_MIB} MiB in use of {MEMORY_MIB}", flush=True)
        seconds = take_turns(ways, rounds, dirty)
        phases = {name: each[-rounds:] for name, each in sorted(warm.phases.items())}
        pauses = {"stock, repeat": stock.pauses[-rounds:], "Ramet, repeat": phases[PAUSE]}

        print(f"The pause after {IN_USE_MIB} MiB was newly written", flush=True)
        rewrite = partial(run_in_both, warm.sandbox, stock.parent, REWRITE_ALL.split())
        first = {"stock, first": stock.time_pause, "Ramet, first": warm.time_pause}
        pauses |= take_turns(first, min(rounds, FIRST_FORK_ROUNDS), lambda _: rewrite(), 1)
        return seconds, {name: each for name, each in phases.items() if any(each)}, pauses


def main() -> int:
    seconds, phases, pauses = measure(rounds_option(__doc__, 20))
    medians({name: each for name, each in phases.items() if len(each) > 1})
    pause, time = medians(pauses), medians(seconds)

    print(f"Against the floor with a spare VMM: {time['warm'] / time['pooled floor']:.2f}x")
    print(f"A first pause takes {pause['Ramet, first'] * 1024 / IN_USE_MIB:.2f} s a GiB")
    verdicts: dict[str, bool] = {}
    for pools in ("warm", "empty"):
        of_floor, over_stock = time[pools] / time["floor"], time["stock"] / time[pools]
        verdicts |= {
            f"pools {pools}: {of_floor:.2f}x the floor (target: at most 1.25)": of_floor <= 1.25,
            f"pools {pools}: {over_stock:.2f}x faster than stock (target: 4)": over_stock >= 4,
        }
    for_network = time["warm"] / time["offline"] - 1
    shorter = pause["stock, repeat"] / pause["Ramet, repeat"]
    first = pause["Ramet, first"] / pause["stock, first"]
    verdicts |= {
        f"{for_network:+.1%} for the network (target: at most +15%)": for_network <= 0.15,
        f"a repeat pause is 1/{shorter:.1f} of stock's (target: at most 1/20)": shorter >= 20,
        f"a first pause is {first:.2f}x stock's (target: at most 0.6)": first <= 0.6,
    }
    return conclude("fork", verdicts, {"seconds": seconds, "phases": phases, "pauses": pauses})


if __name__ == "__main__":
    sys.exit(main())
