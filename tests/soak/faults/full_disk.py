"""A disk fills up, refuses something, and is freed."""

import os
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

import httpx

from ramet import CapacityExceeded
from soak.faults.volumes import ballast
from soak.world import World
from stack import TIME_SCALE

_DATA_BYTES = 2 << 20
_LONGEST_SECONDS = 20 * TIME_SCALE
# So that the other workloads meet the full disk too.
_SHORTEST_SECONDS = 3
_BATCHES, _BATCH_STEPS = 200, 16
_COPY = "dd if=/dev/shm/data of=copy bs=1M conv=fsync status=none"
_READ_FROM_DISK = "dd if=copy bs=1M iflag=direct status=none"


def fill_host_disk(world: World) -> str | None:
    """A snapshot is refused and leaves nothing. A guest's write waits, and loses nothing."""
    data = os.urandom(_DATA_BYTES)
    with world.client.sandbox() as sandbox, ThreadPoolExecutor(2) as pool:
        sandbox.write_file("/dev/shm/data", data)
        with world.journal.shortage("host"), ballast(world.stack.home, "host") as top_up:
            saving = pool.submit(sandbox.snapshot)
            _keep_full(top_up, saving, _LONGEST_SECONDS)
            writing = pool.submit(sandbox.exec, _COPY, check=True)
            _keep_full(top_up, Future(), _SHORTEST_SECONDS)
        writing.result()
        refusal = saving.exception()
        if not isinstance(refusal, CapacityExceeded):
            world.client.delete_snapshot(saving.result().snapshot_id)
            return None
        problems = []
        if left := world.client.snapshots(sandbox_id=sandbox.sandbox_id):
            problems.append(f"the refused snapshot left {left}")
        snapshot = sandbox.snapshot()
        with world.client.restore(snapshot.snapshot_id) as restored:
            if restored.exec(_READ_FROM_DISK, check=True).stdout_bytes != data:
                problems.append("what the guest wrote meanwhile is not on its disk")
        world.client.delete_snapshot(snapshot.snapshot_id)
    world.journal.report("a full host disk", problems)
    return f"a snapshot was refused: {refusal}"


def fill_catalog_disk(world: World) -> str | None:
    """Steps are queued until a batch is refused. Exactly the acknowledged batches are kept."""
    run = world.client.start_run(run_id=f"full-{uuid.uuid4().hex}")
    path = f"/v1/runs/{run.run_id}/step-batches"
    acknowledged: list[str] = []

    def queue_until_refused(rest: httpx.Client) -> httpx.Response | None:
        for batch in range(_BATCHES):
            # They queue behind the first, and are large because SQLite reuses its log's room.
            steps: list[dict[str, Any]] = [
                {"key": f"{batch}-{n}", "command": "sleep 1d", "metadata": {"x": "x" * 50_000}}
                for n in range(_BATCH_STEPS)
            ]
            response = rest.post(path, json={"steps": steps})
            if not response.is_success:
                return response
            acknowledged.extend(step["key"] for step in steps)
        return None

    try:
        with world.stack.rest() as rest, ThreadPoolExecutor(1) as pool:
            with world.journal.shortage("catalog"), ballast(world.stack.home, "catalog") as top_up:
                queueing = pool.submit(queue_until_refused, rest)
                _keep_full(top_up, queueing, _LONGEST_SECONDS)
                _keep_full(top_up, Future(), _SHORTEST_SECONDS)
            refusal = queueing.result()
        kept = [step.key for step in run.steps()]
    finally:
        run.cancel()
        run.delete()
    if refusal is None:
        return None
    problems = []
    # The refused batch may have been recorded before its workflow could be told.
    if kept[: len(acknowledged)] != acknowledged or len(kept) % _BATCH_STEPS:
        problems.append(f"{len(acknowledged)} steps were acknowledged, and {len(kept)} are kept")
    if refusal.is_client_error and refusal.json()["code"] != "capacity_exceeded":
        problems.append(f"the refusal blames the caller: {refusal.text}")
    world.journal.report("a full catalog disk", problems)
    return f"a batch of steps was refused with {refusal.status_code}: {refusal.json()['detail']}"


def _keep_full(top_up: Callable[[], None], until: Future[Any], longest_seconds: float) -> None:
    end = time.monotonic() + longest_seconds
    while time.monotonic() < end and not wait([until], timeout=0.02).done:
        top_up()
