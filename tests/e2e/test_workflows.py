"""A Temporal client can start Ramet's workflows by name, and can also end or delete them."""

import json
import uuid

import pytest

from durable import WAIT, held_candidate, live_ids, temporal_workflow, wait_for_state
from guest import sh
from ramet import Candidate, RametError
from stack import wait_until


@pytest.fixture
def fork_workflow(stack):
    """Runs ramet.ForkSandbox to its end with the Temporal CLI, and returns the CLI's report."""

    def fork_workflow(**request):
        command = ["execute", "--type", "ramet.ForkSandbox", "--task-queue", "ramet"]
        command += ["--workflow-id", str(uuid.uuid4()), "--input", json.dumps(request)]
        cli = temporal_workflow(stack, *command, "--output", "json")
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


def running_workflow(stack, workflow_type):
    """The id of the one workflow of this type. Temporal's list follows a little behind."""

    def only_one():
        found = stack.workflows(f"WorkflowType='{workflow_type}' AND ExecutionStatus='Running'")
        return found[0]["execution"]["workflowId"] if len(found) == 1 else None

    return wait_until(only_one, f"one running {workflow_type}")


def terminate(stack, workflow_id):
    cli = temporal_workflow(stack, "terminate", "--workflow-id", workflow_id)
    assert cli.returncode == 0, cli.stderr


def test_terminated_workflows_are_reaped_with_nobody_polling(stack, client, host, sandbox, rest):
    evaluation = client.best_of(sandbox, [Candidate("endless", command=WAIT)], "true")
    run = client.start_run(sandbox)
    held_candidate(client, "endless")
    with stack.holding("fork_restored") as hold:
        rest.post(f"/v1/sandboxes/{sandbox.sandbox_id}/forks?wait=0", json={}).raise_for_status()
        hold.wait()
        assert len(host.vm_ids()) == 4
        for name in ("ForkSandbox", "BestOfN", "CheckpointedRun"):
            terminate(stack, running_workflow(stack, f"ramet.{name}"))
        # Still held: a worker that has yet to hear of the termination would commit the fork.
        wait_until(lambda: host.vm_ids() == {sandbox.sandbox_id}, "the reconciler to reap the VMs")

    for each in (evaluation, run):
        wait_for_state(each, "failed")
    with pytest.raises(RametError, match="workflow was ended"):
        evaluation.result()
    assert live_ids(client) == {sandbox.sandbox_id}
