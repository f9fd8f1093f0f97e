"""What is left when the work is done."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from host import Host, all_pids, is_alive, namespaces
from netns import links_and_tables
from soak import oracles
from soak.world import World
from stack import remove_everything, wait_until

_MIB = 1 << 20
_SETTLING_SECONDS = 90


class Baseline:
    """The host once it has built the template, which is there to stay."""

    def __init__(self, world: World) -> None:
        self._world = world
        world.client.sandbox().destroy()
        self._garbage = world.stack.collect_garbage()
        self._things = _things(world.host)
        self._tmpfs_bytes = world.host.tmpfs_used_bytes()
        self._own_namespaces = namespaces(os.getpid())
        self._processes: set[tuple[int, frozenset[str]]] = set()

    def note_jails(self) -> None:
        """Called throughout. It finds a jailed process again even if that has left its cgroup."""
        for members in self._world.host.cgroup("pids").glob("*/cgroup.procs"):
            with suppress(OSError):
                for pid in map(int, members.read_text().split()):
                    # With them, a pid that is reused outside a jail is told apart.
                    if jail := namespaces(pid) - self._own_namespaces:
                        self._processes.add((pid, frozenset(jail)))

    def check(self) -> Iterator[str]:
        client = self._world.client
        yield from oracles.same("the sandboxes that nobody was handed", [], client.list())
        yield from oracles.same("the snapshots that nobody was handed", [], client.snapshots())
        remove_everything(client)
        with suppress(TimeoutError):
            wait_until(lambda: not any(self._on_host()), "the clean-up", _SETTLING_SECONDS)
        yield from self._on_host()

    def _on_host(self) -> Iterator[str]:
        stack, host = self._world.stack, self._world.host
        yield from in_store(self._garbage, stack.collect_garbage())
        yield from oracles.same("what the host gained", [], sorted(_things(host) - self._things))
        yield from oracles.same("what is left of networks", [], sorted(host.network_leftovers()))
        # A layer that is deleted but still open or mapped shows only here.
        used_bytes = host.tmpfs_used_bytes()
        yield from oracles.at_most("the tmpfs's bytes", self._tmpfs_bytes + _MIB, used_bytes)
        yield from oracles.same("the jailed processes", [], self._survivors())
        running = stack.workflows("ExecutionStatus = 'Running'")
        ids = [row["execution"]["workflowId"] for row in running]
        yield from oracles.same("the open workflows", [], ids)

    def _survivors(self) -> list[int]:
        """A jail's namespaces last for as long as a process is in them, or a mount names them."""
        folder = bytes(self._world.host.runtime / "vms")
        found = []
        for pid in filter(is_alive, all_pids()):
            with suppress(OSError):
                seen = (pid, frozenset(namespaces(pid) - self._own_namespaces)) in self._processes
                if seen or folder in Path(f"/proc/{pid}/cmdline").read_bytes():
                    found.append(pid)
        return found


def in_store(before: dict[str, Any], after: dict[str, Any]) -> Iterator[str]:
    """Compares two reports of `ramet-server gc`."""
    for name in ("snapshot_ids", "capture_ids", "vm_ids"):
        yield from oracles.same(name, [], after[name])
    for name in ("tenant_chunks", "garbage_chunks"):
        yield from oracles.same(name, 0, after[name])
    yield from oracles.at_most("stored_chunks", before["stored_chunks"], after["stored_chunks"])


def _things(host: Host) -> set[str]:
    """Packs change their names when they are compacted, so their chunks are counted instead."""
    files = {path for path in host.files() if path.parent.name != "packs"}
    # A collection has just emptied the pools, so any standby is a leak.
    standbys = host.standbys() | set(host.cgroup("pids").glob("pool-*"))
    return set(map(str, files | host.holdings() | standbys)) | host.mounts() | links_and_tables()
