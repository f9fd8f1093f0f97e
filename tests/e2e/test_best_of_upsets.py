"""Best-of-N when it is cancelled, or loses a VM."""

import pytest

from durable import WAIT, held_candidate, let_go, live_ids, statuses
from ramet import Candidate
from stack import wait_until


@pytest.fixture
def assert_nothing_left(client, host, sandbox):
    before = host.holdings()

    def check(evaluation):
        result = evaluation.result(timeout=0)
        assert (result.state, result.winner, result.snapshot_id) == ("cancelled", None, None)
        assert (live_ids(client), client.snapshots()) == ({sandbox.sandbox_id}, [])
        assert host.sandbox_ids() == {sandbox.sandbox_id}
        wait_until(lambda: host.holdings() <= before, "the host to drop what it had stored")

    return check


def test_cancel_while_candidates_run(client, sandbox, assert_nothing_left):
    waiting = [Candidate(name, command=WAIT) for name in ("running", "queued")]
    evaluation = client.best_of(sandbox, [Candidate("leader"), *waiting], "true", concurrency=1)
    held_candidate(client, "running")

    evaluation.cancel()
    evaluation.cancel()

    assert_nothing_left(evaluation)
    expected = {"leader": "passed", "running": "cancelled", "queued": "cancelled"}
    assert statuses(evaluation.result()) == expected


@pytest.mark.parametrize(
    "phase", ["save_stored", "restore_running", "candidate_judged", "winner_saved"]
)
def test_cancel_at(stack, client, sandbox, rest, background, assert_nothing_left, phase):
    candidates = [Candidate("leader"), Candidate("endless", command=WAIT)]
    with stack.holding(phase) as hold:
        # A cancel that overtakes the capture may fail this call, or may not.
        starting = background(client.best_of, sandbox, candidates, "true")
        hold.wait()
        [evaluation] = client.evaluations()
        rest.post(f"/v1/evaluations/{evaluation.evaluation_id}/cancel?wait=0").raise_for_status()
    starting.exception()

    evaluation.result()

    assert_nothing_left(evaluation)


def test_lost_vm_is_tried_again_from_the_capture_and_is_not_a_failure(client, host, sandbox):
    command = f"echo attempt >>log; {WAIT}; cat log"
    candidates = [
        Candidate("done", {"score": "1"}),
        Candidate("lost", {"score": "2"}, command=command),
    ]
    evaluation = client.best_of(sandbox, candidates, "true", "cat score", concurrency=1)
    first = held_candidate(client, "lost")
    sandbox.destroy()

    host.kill_vmm(first.sandbox_id)

    let_go(held_candidate(client, "lost", other_than=first.sandbox_id))
    lost, done = evaluation.result().candidates
    assert (lost.name, lost.status, lost.attempts) == ("lost", "passed", 2)
    assert lost.stdout == "attempt\n"
    assert (done.status, done.attempts) == ("passed", 1)
    retried = [each.candidate for each in evaluation.events() if each.type == "candidate_retried"]
    assert retried == ["lost"]
    assert live_ids(client) == host.sandbox_ids() == {lost.sandbox_id}
