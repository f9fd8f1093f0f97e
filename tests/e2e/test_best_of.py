"""Best-of-N: who wins, what the result holds, and what stays alive."""

import os

import pytest

from durable import WAIT, held_candidate, let_go, live_ids, statuses
from guest import MIB, sh
from ramet import Candidate, InvalidRequest, NotFound, SandboxNotFound, TimedOut
from stack import TIME_SCALE


def scoring(**scores):
    return [Candidate(name, files={"score": str(score)}) for name, score in scores.items()]


def test_highest_passing_score_wins_and_alone_stays_alive(client, host, sandbox):
    sandbox.write_file("/dev/shm/state", "captured")
    candidates = [
        *scoring(low=1, first=7.5, tied=7.5, rejected=99),
        Candidate("broken", files={"score": "50"}, command="echo out; echo err >&2; exit 3"),
    ]
    judge = "read score <score; echo judged $score; [ $score != 99 ]"
    evaluation = client.best_of(sandbox, candidates, judge, score="cat score")
    sandbox.write_file("/dev/shm/state", "too late")
    sandbox.destroy()

    events = list(evaluation.events())
    result = client.evaluation(evaluation.evaluation_id).result()

    ranking = [(each.rank, each.name, each.score) for each in result.candidates]
    assert ranking[:3] == [(1, "first", 7.5), (2, "tied", 7.5), (3, "low", 1)]
    rejected, broken = result.candidates[3:]
    assert (rejected.status, rejected.judge.exit_code) == ("failed", 1)
    assert rejected.judge.stdout == "judged 99\n"
    assert (broken.status, broken.command.exit_code, broken.judge) == ("failed", 3, None)
    assert (broken.stdout, broken.stderr) == ("out\n", "err\n")

    assert (result.state, result.winner) == ("completed", result.candidates[0])
    assert live_ids(client) == host.sandbox_ids() == {result.winner.sandbox_id}
    assert [each.snapshot_id for each in client.snapshots()] == [result.snapshot_id]
    for each in (client.get(result.winner.sandbox_id), client.restore(result.snapshot_id)):
        assert sh(each, "cat /dev/shm/state score") == "captured7.5"

    assert (events[0].type, events[-1].type) == ("started", "finished")
    finished = {each.candidate: each.status for each in events if each.type == "candidate_finished"}
    assert finished == statuses(result)
    assert list(evaluation.events(after=events[2].sequence)) == events[3:]


def test_lowest_from_a_snapshot_keeping_none(client, sandbox):
    source = sandbox.snapshot()
    sandbox.destroy()
    candidates = scoring(high=3, low=-2, garbled="many")

    result = client.best_of(source, candidates, "true", "cat score", "lowest", keep="none").result()

    assert [each.name for each in result.candidates] == ["low", "high", "garbled"]
    assert (result.winner.score, result.winner.sandbox_id) == (-2, None)
    assert result.candidates[-1].status != "passed"
    assert result.candidates[-1].reason
    assert live_ids(client) == set()
    assert client.get_snapshot(source) == source


def test_first_to_pass_stops_the_rest(client, host, sandbox):
    candidates = [Candidate(name, command=WAIT) for name in ("slow", "quick", "queued")]
    evaluation = client.best_of(sandbox, candidates, "true", strategy="first_pass", concurrency=2)
    held_candidate(client, "slow")
    quick = held_candidate(client, "quick")
    assert [each.status for each in evaluation.candidates()] == ["running", "running", "pending"]
    with pytest.raises(TimedOut):
        evaluation.result(timeout=0)

    let_go(quick)

    result = evaluation.result()
    assert statuses(result) == {"quick": "passed", "slow": "cancelled", "queued": "cancelled"}
    assert result.winner.sandbox_id == quick.sandbox_id
    assert host.sandbox_ids() == {sandbox.sandbox_id, quick.sandbox_id}


def test_all_with_diffs_files_and_large_contents(client, sandbox):
    sandbox.write_file("app/kept", "old\n")
    sh(sandbox, "git init -q && git add . && git commit -qm first && echo x >untracked", cwd="app")
    large = os.urandom(9 * MIB)
    edit = "echo $WORD >app/kept; mkdir out; cp large out/a.bin; : >out/b.txt; head -c 99999 large"
    candidates = [
        Candidate("edits", {"large": large, "app/néw file": "é\n"}, {"WORD": "new"}, edit),
        Candidate("idle", {"large": large}),
    ]
    evaluation = client.best_of(
        sandbox, candidates, ["true"], strategy="all", collect=["out/*.bin", "app/kept"], keep="all"
    )

    edits, idle = evaluation.result().candidates

    assert edits.command.stdout_bytes == large[:99999]
    assert edits.files == {"out/a.bin": large, "app/kept": b"new\n"}
    assert (idle.files, idle.diff, idle.stdout) == ({"app/kept": b"old\n"}, "", "")
    assert all(line in edits.diff.splitlines() for line in ("-old", "+new", "+é"))
    assert "untracked" not in edits.diff

    evaluation.delete()
    with pytest.raises(NotFound):
        evaluation.info()
    assert live_ids(client) == {sandbox.sandbox_id, edits.sandbox_id, idle.sandbox_id}


def test_candidate_timeout_ends_that_candidate_alone(client, sandbox):
    candidates = [Candidate("stuck", command="echo begun; sleep 600"), Candidate("quick")]
    result = client.best_of(sandbox, candidates, "true", candidate_timeout=5 * TIME_SCALE).result()
    assert statuses(result) == {"quick": "passed", "stuck": "timed_out"}
    assert (result.candidates[1].stdout, result.timed_out) == ("begun\n", False)


def test_total_timeout_ends_with_the_best_so_far(client, host, sandbox):
    stuck = [Candidate(name, command="sleep 600") for name in ("stuck", "queued")]
    evaluation = client.best_of(
        sandbox, [Candidate("quick"), *stuck], "true", concurrency=1, total_timeout=10 * TIME_SCALE
    )
    result = evaluation.result()
    assert (result.state, result.timed_out, result.winner.name) == ("completed", True, "quick")
    assert {each.status for each in result.candidates[1:]} <= {"timed_out", "cancelled"}
    assert host.sandbox_ids() == {sandbox.sandbox_id, result.winner.sandbox_id}


def test_no_winner_leaves_nothing(client, host, sandbox):
    result = client.best_of(sandbox, [Candidate("only")], "false").result()
    assert (result.state, result.winner, result.snapshot_id) == ("completed", None, None)
    assert (host.sandbox_ids(), host.snapshot_ids()) == ({sandbox.sandbox_id}, set())


def test_bad_requests_start_nothing(client, sandbox):
    one = [Candidate("one")]
    for candidates, options, cause in [
        ([], {}, "candidates"),
        (one * 2, {}, "name"),
        (one, {"strategy": "best"}, "strategy"),
        (one, {"concurrency": 0}, "concurrency"),
    ]:
        with pytest.raises(InvalidRequest, match=cause):
            client.best_of(sandbox, candidates, "true", **options)
    with pytest.raises(SandboxNotFound):
        client.best_of("nobody", one, "true")
    assert client.evaluations() == []
