"""A Temporal client can start Ramet's workflows by name, with no REST call."""

import json
import os
import subprocess
import uuid

import pytest

from guest import sh


@pytest.fixture
def fork_workflow(stack):
    """Runs ramet.ForkSandbox to its end with the Temporal CLI, and returns the CLI's report."""

    def fork_workflow(**request):
        address = (stack.home / "run" / "temporal.address").read_text().strip()
        command = ["temporal", "workflow", "execute", "--address", address, "--output", "json"]
        command += ["--type", "ramet.ForkSandbox", "--task-queue", "ramet"]
        command += ["--workflow-id", str(uuid.uuid4()), "--input", json.dumps(request)]
        # The caller's own Temporal settings are for some other server.
        environment = {"PATH": os.environ["PATH"], "HOME": str(stack.home)}
        cli = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        assert cli.stdout, cli.stderr
        return json.loads(cli.stdout)

    return fork_workflow


def test_fork_started_directly_is_an_ordinary_fork(client, sandbox, fork_workflow):
    sandbox.write_file("/dev/shm/file", "from the parent")
    request = {"sandbox": sandbox.sandbox_id, "count": 2, "idempotency_key": str(uuid.uuid4())}

    report = fork_workflow(**request)

    assert report["status"] == "COMPLETED", report
    assert fork_workflow(**request)["result"] == report["result"]
    children = client.list(parent_id=sandbox.sandbox_id)
    assert sorted(each.sandbox_id for each in children) == sorted(report["result"]["sandbox_ids"])
    assert [sh(child, "cat /dev/shm/file") for child in children] == ["from the parent"] * 2


def test_direct_start_obeys_the_same_limits(client, sandbox, fork_workflow):
    report = fork_workflow(sandbox=sandbox.sandbox_id, count=1_000_000)
    assert report["status"] == "FAILED", report
    assert (
        "count"
        in report["closeEvent"]["workflowExecutionFailedEventAttributes"]["failure"]["message"]
    )
    assert client.list(parent_id=sandbox.sandbox_id) == []
