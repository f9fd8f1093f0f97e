"""Evaluations and runs are in the catalog, so they outlast whatever Temporal retains."""

from ramet import Candidate


def test_records_outlive_their_workflows(stack, client, sandbox):
    evaluation = client.best_of(sandbox, [Candidate("only", command="seq 9999")], "true")
    run = client.start_run(sandbox)
    run.step("one", "seq 9999", metadata={"why": "to count"})

    def records():
        replayed = run.step("one", "seq 9999", metadata={"why": "to count"})
        return evaluation.result(), list(evaluation.events()), run.finish(), run.steps(), replayed

    before = records()
    durable_work = "WorkflowType IN ('ramet.BestOfN', 'ramet.CheckpointedRun')"
    assert stack.workflows(durable_work)

    # Temporal deletes a workflow only minutes after it is asked to, so it loses its database.
    for path in (stack.home / "data").glob("temporal.db*"):
        path.unlink()
    stack.wait_for_restart("temporal", stack.kill("temporal"))

    assert stack.workflows(durable_work) == []
    assert records() == before
    assert before[0].winner.stdout == before[3][0].result.stdout != ""
