import pickle
from pathlib import PurePosixPath

import httpx
import pytest

from durable_fakes import (
    AT,
    EVALUATION,
    SNAPSHOT,
    Receiver,
    blob,
    candidate_json,
    command_json,
    evaluation_answer,
    snapshot_json,
)
from fakes import ID, no_content, ok, problem, problem_json
from ramet import Candidate, CapacityExceeded, InvalidRequest, RametError, TimedOut, Unavailable

PATH = f"/v1/evaluations/{EVALUATION}"
ONE = [Candidate("one")]
MIB = 1024 * 1024


@pytest.fixture
def evaluation(client, server):
    server.answer(evaluation_answer("running"))
    evaluation = client.evaluation(EVALUATION)
    server.requests.clear()
    return evaluation


@pytest.fixture
def receiver(server):
    server.otherwise = Receiver(evaluation_answer("running", 201))
    return server.otherwise


def test_best_of_sends_every_option(client, sandbox, server, receiver):
    files = {PurePosixPath("text"): "é", "binary": b"\xff", "nul": "\0", "empty": b""}
    candidates = [Candidate("a", files, {"K": "v"}, ["run"]), Candidate("b")]
    options = {"concurrency": 2, "candidate_timeout": 5, "total_timeout": 9, "collect": ["*.log"]}

    evaluation = client.best_of(sandbox, candidates, "j", "s", "lowest", keep="all", **options)

    assert (evaluation.evaluation_id, server.routes) == (EVALUATION, ["POST /v1/evaluations"])
    sent = {"text": "é", "binary": {"base64": "/w=="}, "nul": {"base64": "AA=="}, "empty": ""}
    assert server.last_json == {
        "source": ID,
        "judge": "j",
        "score": "s",
        "strategy": "lowest",
        "keep": "all",
        **options,
        "candidates": [
            {"name": "a", "files": sent, "env": {"K": "v"}, "command": ["run"]},
            {"name": "b"},
        ],
    }


def test_snapshot_as_source_is_not_mistaken_for_its_sandbox(client, server, receiver):
    server.answer(ok(**snapshot_json()))
    client.best_of(client.get_snapshot(SNAPSHOT), ONE, "true")
    assert server.last_json["source"] == SNAPSHOT


def test_thousand_candidates_fit_and_each_content_is_uploaded_once(client, receiver):
    shared = {"large": "x" * 200_000, "medium": "\1" * 4000}
    files = [shared | {"own": f"{number}" * 1500} for number in range(1000)]

    client.best_of(ID, (Candidate(f"c{n}", each) for n, each in enumerate(files)), "true")

    assert len(receiver.bodies[0]) < 2 * MIB
    assert 2 < len(receiver.uploads) == len(set(receiver.uploads)) < 1000
    encoded = {path: text.encode() for path, text in shared.items()}
    expected = [encoded | {"own": each["own"].encode()} for each in files]
    assert receiver.contents(receiver.sent("candidates")) == expected


def test_restarted_program_sends_the_same_request(client, receiver):
    files = {f"file{number}": f"{number:04}" * 2000 for number in range(140)}
    reordered = {path: text.encode() for path, text in reversed(files.items())}
    for each in (files, reordered):
        client.best_of(ID, [Candidate("one", each)], "true")
    assert 0 < len(receiver.uploads) < len(files)
    assert receiver.bodies[0] == receiver.bodies[1]


def test_uploads_stop_at_the_first_that_fails(client, server):
    server.otherwise = problem("capacity_exceeded", 503)
    files = {f"file{number}": f"{number:04}" * 9000 for number in range(100)}
    with pytest.raises(CapacityExceeded):
        client.best_of(ID, [Candidate("one", files)], "true")
    assert set(server.routes) == {"POST /v1/artifacts"}
    assert len(server.routes) <= 8


def test_slow_capture_is_awaited_and_its_failure_raised(client, server):
    starting = evaluation_answer("starting", 202)
    failed = evaluation_answer("failed", error=problem_json("capacity_exceeded", 503))
    server.answer(starting, starting, evaluation_answer("running"), starting, failed)
    client.best_of(ID, ONE, "true")
    assert server.requests[-1].url.params["until"] == "started"
    with pytest.raises(CapacityExceeded):
        client.best_of(ID, ONE, "true")


def test_result_follows_pages_and_downloads_each_artifact_once(evaluation, server):
    large = blob(artifact_id="ar1")
    best = candidate_json(
        "best",
        command=command_json(large, blob(b"\xff")),
        judge=command_json(blob(b"fine")),
        diff=blob(b"+line"),
        files={"out": large},
        omitted=["core is too large."],
    )
    server.answer(
        evaluation_answer("completed", winner="best", snapshot_id=SNAPSHOT, finished_at=AT),
        ok(candidates=[best], next_cursor="more"),
        ok(candidates=[candidate_json("never", status="cancelled")], next_cursor=None),
        httpx.Response(200, content=b"large"),
    )

    result = evaluation.result()

    winner, never = result.candidates
    assert (result.state, result.winner, result.snapshot_id) == ("completed", winner, SNAPSHOT)
    assert (winner.stdout, winner.stderr, winner.judge.stdout) == ("large", "\ufffd", "fine")
    assert (winner.diff, winner.files) == ("+line", {"out": b"large"})
    assert (winner.omitted, never.omitted) == (["core is too large."], [])
    assert (never.stdout, never.stderr, never.diff, never.judge) == ("", "", "", None)
    assert server.routes[-1] == "GET /v1/artifacts/ar1"


def test_result_outlasts_hours_and_any_number_of_restarts(evaluation, server, clock):
    def held(_):
        clock.now += 30
        return evaluation_answer("running")

    restart = [httpx.ReadError("cut"), httpx.ConnectError("down"), problem("unavailable", 503)]
    server.answer(*[held, *restart] * 300, evaluation_answer("cancelled"), ok(candidates=[]))
    result = evaluation.result()
    assert (result.state, result.winner) == ("cancelled", None)
    assert clock.now > 2 * 3600


@pytest.mark.parametrize("is_up", [True, False])
def test_result_keeps_to_its_timeout(evaluation, server, clock, is_up):
    def held(request):
        clock.now += int(request.url.params["wait"])
        return evaluation_answer("running")

    server.otherwise = held if is_up else httpx.ConnectError("down")
    with pytest.raises(TimedOut) as caught:
        evaluation.result(timeout=45)
    assert 45 <= clock.now < 48
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), TimeoutError)


def test_result_gives_up_on_a_server_that_stays_down(evaluation, server):
    server.otherwise = httpx.ConnectError("down")
    with pytest.raises(Unavailable):
        evaluation.result()


def test_failed_evaluation_raises_and_is_not_taken_for_one_with_no_winner(evaluation, server):
    server.otherwise = evaluation_answer("failed", error=problem_json("internal", 500))
    with pytest.raises(RametError, match="The cause of internal"):
        evaluation.result()
    assert evaluation.info().error.code == "internal"


def test_events_come_once_across_breaks_and_pages(evaluation, server):
    def events(*types, first, ended=False):
        found = [{"sequence": n, "type": each, "at": AT} for n, each in enumerate(types, first)]
        return ok(events=found, next_after=first + len(types) - 1, ended=ended)

    server.answer(
        events("started", first=1),
        events(first=2),
        httpx.ReadError("cut"),
        events("candidate_started", "from_a_newer_server", first=2, ended=True),
        events("finished", first=4, ended=True),
        events(first=5, ended=True),
    )
    assert [event.sequence for event in evaluation.events()] == [1, 2, 3, 4]
    assert list(evaluation.events(after=4)) == []
    assert [int(each.url.params["after"]) for each in server.requests] == [0, 1, 1, 1, 3, 4]


def test_cancel_waits_for_the_end_and_delete_follows(evaluation, server):
    server.answer(*map(evaluation_answer, ("running", "running", "cancelled")), no_content())
    evaluation.cancel()
    evaluation.delete()
    assert server.routes == [f"POST {PATH}/cancel", f"GET {PATH}", f"GET {PATH}", f"DELETE {PATH}"]


def test_evaluations_are_listed(client, server):
    server.answer(ok(evaluations=[evaluation_answer("running").json()], next_cursor=None))
    assert [each.evaluation_id for each in client.evaluations(state="running")] == [EVALUATION]
    assert server.requests[0].url.params["state"] == "running"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"source": None}, "source must be a sandbox, a snapshot, or the id"),
        ({"judge": len}, "judge must be a string or a list"),
        ({"collect": "*.log"}, "collect must be a list of paths, not str"),
        ({"candidates": ONE[0]}, "candidates must be a list of Candidate"),
        ({"candidates": [*ONE, {"name": "b"}]}, r"candidates\[1\] must be a Candidate, not dict"),
        ({"candidates": [Candidate(1)]}, r"candidates\[0\]: name must be a string"),
        ({"candidates": [Candidate("a", ["f"])]}, "files must be a mapping"),
        ({"candidates": [Candidate("a", {"f": 1})]}, r"files\['f'\] must be a string or bytes"),
        ({"candidates": [Candidate("a", command="x" * 100_000)] * 90}, "limit is 8 MiB"),
    ],
)
def test_bad_arguments_send_nothing(client, changes, message):
    with pytest.raises(InvalidRequest, match=message):
        client.best_of(**{"source": ID, "candidates": ONE, "judge": "true"} | changes)
