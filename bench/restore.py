"""A cold restore, lazy against loading it all, and the faults that prefetch removes.

docs/performance.md explains the method.
"""

import os
import sys
import time
from functools import partial
from statistics import median

from comparison import DISK_MIB, IN_USE_MIB, MEMORY_MIB, conclude, write_random
from rounds import Samples, medians, rounds_option, take_turns
from servers import Server, running_server
from stack import wait_until


class ColdSnapshot:
    def __init__(self, server: Server) -> None:
        self._server = server
        with server.client.sandbox(memory_mib=MEMORY_MIB, disk_mib=DISK_MIB) as sandbox:
            sandbox.exec(write_random(IN_USE_MIB), check=True)
            self._snapshot = sandbox.snapshot()
        self._working_set = server.stack.home / "host" / "working-sets" / self._snapshot.snapshot_id

    def time_restore(self, faults: list[float], *, prefetch: bool = True) -> float:
        """Notes the faults until the first command has run."""
        if not prefetch:
            self._working_set.unlink(missing_ok=True)
        self._leave_only_the_disk()
        start = time.perf_counter()
        with self._server.client.restore(self._snapshot) as sandbox:
            sandbox.exec(["true"], check=True)
            seconds = time.perf_counter() - start
            faults.append(sandbox.info().page_faults or 0)
        if faults[-1]:
            wait_until(self._working_set.exists, "the working set to be recorded")
        self._server.settle()
        return seconds

    def _leave_only_the_disk(self) -> None:
        host = self._server.host
        wait_until(lambda: not list(host.runtime.glob("captures/snapshot-*")), "it to be unloaded")
        for pack in (host.blocks / "packs").iterdir():
            with pack.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def main() -> int:
    rounds = rounds_option(__doc__, 6)
    faults: Samples = {"all": [], "lazy": [], "prefetched": []}
    with (
        running_server() as server,
        running_server({"RAMET_EAGER_LOAD_MIB": str(MEMORY_MIB)}) as eager_server,
    ):
        lazy, eager = ColdSnapshot(server), ColdSnapshot(eager_server)
        ways = {
            "all": partial(eager.time_restore, faults["all"]),
            "lazy": partial(lazy.time_restore, faults["lazy"], prefetch=False),
            "prefetched": partial(lazy.time_restore, faults["prefetched"]),
        }
        print(f"Restoring {IN_USE_MIB} MiB in use of {MEMORY_MIB}", flush=True)
        seconds = take_turns(ways, rounds)

    p50 = medians(seconds)
    without, left = (median(faults[name][-rounds:]) for name in ("lazy", "prefetched"))
    removed = 1 - left / without
    verdicts = {
        f"{name}: {p50['all'] / p50[name]:.2f}x faster than loading it all (target: at least 3)": (
            p50["all"] >= 3 * p50[name]
        )
        for name in ("lazy", "prefetched")
    }
    verdicts[f"prefetch removes {removed:.0%} of {without:g} faults (target: 90%)"] = removed >= 0.9
    return conclude("restore", verdicts, {"seconds": seconds, "faults": faults})


if __name__ == "__main__":
    sys.exit(main())
