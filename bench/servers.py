"""The servers that the benchmarks time, and what they say of their own phases."""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

import httpx

from host import Host
from ramet import Ramet, Sandbox
from stack import Stack, running_stack, wait_until

NO_POOLS = {"RAMET_WARM_POOL": "0", "RAMET_SPARE_VMMS": "0", "RAMET_NETWORK_POOL": "0"}
# A parent waits for its turn, and must not be spilled meanwhile.
_NO_IDLE_SPILL = {"RAMET_SPILL_IDLE_SECONDS": "0"}
_POOL_SIZE = 2
_FORK_PHASE = re.compile(r'ramet_phase_seconds_(sum|count)\{operation="fork",phase="(.*)"\} (.*)')


class Server:
    def __init__(self, stack: Stack, client: Ramet) -> None:
        self.stack, self.client, self.host = stack, client, Host(stack.home)
        self._has_pools = stack.environment.get("RAMET_SPARE_VMMS") != "0"
        self._has_slots = self._has_pools and stack.environment.get("RAMET_NETWORK") != "off"

    def settle(self) -> None:
        """Refilling the pools would otherwise slow whichever way follows, and flatter Ramet."""
        wait_until(self._is_at_rest, "the pools to refill")

    def time_start(self, start: Callable[[], Sandbox]) -> float:
        """The seconds until a new sandbox has run `true`."""
        begun = time.perf_counter()
        with start() as sandbox:
            sandbox.exec(["true"], check=True)
            seconds = time.perf_counter() - begun
        self.settle()
        return seconds

    def time_fork(self, parent: Sandbox) -> tuple[float, dict[str, float]]:
        """As `time_start`, with the seconds of each of the fork's phases."""
        before = self._fork_phases()
        seconds = self.time_start(parent.fork)
        ended = ("count", "workflow")
        wait_until(lambda: self._fork_phases()[ended] > before.get(ended, 0), "its workflow")
        grown = {key: value - before.get(key, 0) for key, value in self._fork_phases().items()}
        return seconds, {phase: value for (kind, phase), value in grown.items() if kind == "sum"}

    def _fork_phases(self) -> dict[tuple[str, str], float]:
        metrics = httpx.get(f"{self.stack.url}/metrics", trust_env=False).raise_for_status().text
        found = {(kind, phase): float(value) for kind, phase, value in _FORK_PHASE.findall(metrics)}
        return {("count", "workflow"): 0.0} | found

    def _is_at_rest(self) -> bool:
        if self._has_slots and not self.host.network_is_at_rest():
            return False
        warm, spare = (len(self.host.standbys(kind)) for kind in ("warm", "spare"))
        # Each size that is in use has had a create, and so has both pools.
        full = warm == spare > 0 and warm % _POOL_SIZE == 0 if self._has_pools else True
        return (
            full and self.host.pools_are_at_rest(warm, spare) and not self.host.network_leftovers()
        )


@contextmanager
def running_server(settings: Mapping[str, str] | None = None) -> Iterator[Server]:
    with running_stack({**_NO_IDLE_SPILL, **(settings or {})}) as stack, stack.client() as client:
        yield Server(stack, client)
