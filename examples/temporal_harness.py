"""An agent harness that is a Temporal workflow itself, with best-of-N as its child.

The harness has a worker and a task queue of its own. It starts `ramet.BestOfN` by name, on Ramet's
queue, so the evaluation shows in its history and is cancelled with it.

Run it with `pip install temporalio` and `python examples/temporal_harness.py` once Ramet is up.
"""

import asyncio
import os
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from typing import Any

from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.common import RetryPolicy
from temporalio.worker import Worker

with workflow.unsafe.imports_passed_through():
    from sample_project import PATCHES, add_repository

    from ramet import Ramet

TASK_QUEUE = "example-harness"
PATIENCE = timedelta(minutes=30)
RETRIES = RetryPolicy(maximum_attempts=3)


@activity.defn
def prepare() -> str:
    """Returns the id of a snapshot that has the repository."""
    with Ramet() as client, client.sandbox("python") as sandbox:
        add_repository(sandbox)
        return sandbox.snapshot().snapshot_id


@activity.defn
def propose() -> dict[str, str]:
    """This is where a real harness asks its model."""
    return PATCHES


@activity.defn
def discard(snapshot_id: str) -> None:
    with Ramet() as client:
        client.delete_snapshot(snapshot_id)


@workflow.defn
class FixBug:
    @workflow.run
    async def run(self) -> dict[str, Any]:
        patches = await workflow.execute_activity(propose, start_to_close_timeout=PATIENCE)
        source = await workflow.execute_activity(
            prepare, start_to_close_timeout=PATIENCE, retry_policy=RETRIES
        )
        try:
            return await self.best_of(source, patches)
        finally:
            await workflow.execute_activity(
                discard, source, start_to_close_timeout=PATIENCE, retry_policy=RETRIES
            )

    async def best_of(self, source: str, patches: dict[str, str]) -> dict[str, Any]:
        apply = "git -C app apply ../fix.patch"
        request = {
            "source": source,
            "candidates": [
                {"name": name, "files": {"fix.patch": patch}, "command": apply}
                for name, patch in patches.items()
            ],
            "judge": "cd app && pytest -q",
            "score": "wc -c <app/stats.py",
            "strategy": "lowest",
            "keep": "none",
        }
        result: dict[str, Any] = await workflow.execute_child_workflow(
            "ramet.BestOfN",
            request,
            task_queue="ramet",
            # The default terminates the child, and so denies it its own clean-up.
            parent_close_policy=workflow.ParentClosePolicy.REQUEST_CANCEL,
        )
        return result


async def run_harness(address: str) -> dict[str, Any]:
    temporal = await Client.connect(address)
    with ThreadPoolExecutor(4) as threads:
        async with Worker(
            temporal,
            task_queue=TASK_QUEUE,
            workflows=[FixBug],
            activities=[prepare, propose, discard],
            activity_executor=threads,
            max_concurrent_activities=4,
        ):
            return await temporal.execute_workflow(
                FixBug.run, id=f"fix-bug-{uuid.uuid4()}", task_queue=TASK_QUEUE
            )


def main() -> None:
    home = Path(os.environ.get("RAMET_HOME") or Path.home() / ".ramet")
    summary = asyncio.run(run_harness((home / "run" / "temporal.address").read_text().strip()))
    for candidate in summary["ranking"]:
        print(f"{candidate['name']:<16}{candidate['status']}")

    # A workflow's history holds no logs, diffs or files. The SDK reads them.
    with Ramet() as client:
        result = client.evaluation(summary["evaluation_id"]).result()
        if result.winner and result.snapshot_id:
            print(f"\nThe winner is {result.winner.name}\n\n{result.winner.diff}")
            client.delete_snapshot(result.snapshot_id)


if __name__ == "__main__":
    main()
