import json
import math

import httpx
import pytest

from durable_fakes import (
    RUN,
    SNAPSHOT,
    Receiver,
    answer,
    blob,
    command_json,
    run_answer,
    snapshot_json,
    step_json,
)
from fakes import ID, no_content, ok, problem, problem_json, sandbox_json
from ramet import CommandFailed, Conflict, InvalidRequest, SandboxFull, SandboxNotFound, Step

PATH = f"/v1/runs/{RUN}"
MIB = 1024 * 1024


@pytest.fixture
def run(client, server):
    server.answer(run_answer("running"))
    run = client.run(RUN)
    server.requests.clear()
    return run


@pytest.fixture
def receiver(server):
    server.otherwise = Receiver(done())
    return server.otherwise


def done(*streams, **changes):
    return answer(200, step_json("done", result=command_json(*streams, **changes)))


def test_start_sends_only_what_was_given_and_waits(client, sandbox, server):
    server.answer(run_answer("starting", 202), run_answer("starting"), run_answer("running"))
    run = client.start_run(sandbox, run_id=RUN, checkpoint_every=5)
    assert run.run_id == RUN
    sent = json.loads(server.requests[0].content)
    assert sent == {"source": ID, "run_id": RUN, "checkpoint_every": 5}
    assert server.routes == ["POST /v1/runs", f"GET {PATH}", f"GET {PATH}"]


def test_start_reattaches_to_a_run_that_has_failed(client, server):
    server.answer(run_answer("failed", error=problem_json("internal", 500)))
    assert client.start_run(None, "python", RUN).run_id == RUN
    assert server.last_json == {"template": "python", "run_id": RUN}


def test_step_sends_every_option(run, server):
    options = {"cwd": "app", "env": {"A": "b"}, "user": "user", "timeout": 3}
    server.answer(done(blob(b"out"), exit_code=1))
    result = run.step("one", ["ls"], {"f": "text"}, {"m": (1, None)}, stdin="in", **options)
    assert (result.exit_code, result.stdout) == (1, "out")
    assert server.last_json == {
        "key": "one",
        "command": ["ls"],
        "files": {"f": "text"},
        "metadata": {"m": [1, None]},
        "stdin_base64": "aW4=",
        **options,
    }


def test_long_step_is_sent_once_and_outlasts_restarts(run, server, clock):
    def held(_):
        clock.now += 30
        return answer(200, step_json("running"))

    restart = [httpx.ReadError("cut"), problem("unavailable", 503)]
    server.answer(answer(202, step_json("queued")), *[held, *restart] * 200)
    server.answer(done(blob(artifact_id="ar1")), httpx.Response(200, content=b"large"))
    assert run.step("a/b &c", "make").stdout == "large"
    assert set(server.routes[1:-1]) == {f"GET {PATH}/step"}
    assert server.requests[1].url.params["key"] == "a/b &c"


def test_on_output_gets_the_recorded_streams_before_check_raises(run, server):
    chunks = []
    server.answer(done(blob(b"out"), blob(b"error"), exit_code=2))
    with pytest.raises(CommandFailed, match="exited with 2"):
        run.step("one", "false", check=True, on_output=chunks.append)
    seen = [(chunk.stream, chunk.text, chunk.next_offset) for chunk in chunks]
    assert seen == [("stdout", "out", 3), ("stderr", "error", 8)]


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (step_json("cancelled"), Conflict),
        (step_json("error", error=problem_json("sandbox_full", 507)), SandboxFull),
    ],
)
def test_step_without_a_result_raises(run, server, record, expected):
    server.answer(answer(200, record))
    with pytest.raises(expected):
        run.step("one", "true")


@pytest.mark.parametrize(
    ("count", "options"),
    [
        (10_000, {}),
        (200, {"metadata": {"text": "é" * 30_000}}),
        (30, {"metadata": {"numbers": [0] * 20_000}}),
        (12, {"stdin": bytes(MIB)}),
    ],
)
def test_submit_splits_to_fit_the_limits_and_keeps_the_order(run, server, receiver, count, options):
    keys = [f"step{number}" for number in range(count)]
    run.submit(Step(key, "true", **options) for key in keys)
    assert [step["key"] for step in receiver.sent("steps")] == keys
    assert all(len(body) < 8 * MIB and body.count(b",") < 50_000 for body in receiver.bodies)
    assert 1 < len(server.keys) == len(set(server.keys)) <= 15


def test_step_is_the_same_alone_and_in_a_batch(run, receiver):
    crowded = {f"file{number}": f"{number:04}" * 2000 for number in range(20)}
    lone = {"file19": crowded["file19"]}

    run.submit([Step("crowded", "true", crowded), Step("lone", "true", lone)])
    batch, uploads = receiver.sent("steps"), list(receiver.uploads)
    run.step("crowded", "true", crowded)
    run.step("lone", "true", lone)

    assert [json.loads(body) for body in receiver.bodies[1:]] == batch
    assert uploads.count(lone["file19"].encode()) == 1
    assert receiver.contents(batch)[0] == {path: text.encode() for path, text in crowded.items()}


def test_submit_checks_every_step_before_it_sends_any(run):
    steps = [*(Step(f"step{number}", "true") for number in range(2000)), Step("bad", None)]
    with pytest.raises(InvalidRequest, match=r"steps\[2000\]: command must be"):
        run.submit(steps)
    run.submit([])


def test_steps_are_records(run, server):
    first = step_json("done", result=command_json(blob(b"out")), metadata={"a": 1})
    server.answer(ok(steps=[first | {"snapshot_id": SNAPSHOT}, step_json("queued")]))
    finished, queued = run.steps()
    assert (finished.key, finished.command, finished.metadata) == ("one", "true", {"a": 1})
    assert (finished.result.stdout, finished.snapshot_id) == ("out", SNAPSHOT)
    assert (queued.result, queued.metadata) == (None, {})


def test_sandbox_of_a_run_outlives_with(run, server):
    server.answer(run_answer("running"), ok(**sandbox_json()))
    with run.sandbox() as sandbox:
        assert sandbox.sandbox_id == ID
    server.answer(run_answer("finished", sandbox_id=None))
    with pytest.raises(SandboxNotFound, match="finished"):
        run.sandbox()


def test_finish_waits_and_returns_the_last_snapshot(run, server):
    server.answer(run_answer("running", 202), run_answer("running"), run_answer("finished"))
    server.answer(ok(**snapshot_json()))
    assert run.finish().snapshot_id == SNAPSHOT
    assert server.routes[0] == f"POST {PATH}/finish"


def test_cancelled_run_cannot_finish(run, server):
    server.answer(run_answer("running", 202), *[run_answer("cancelled")] * 2, no_content())
    run.cancel()
    with pytest.raises(Conflict, match="cancelled"):
        run.finish()
    run.delete()
    assert server.routes[::3] == [f"POST {PATH}/cancel", f"DELETE {PATH}"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"key": 1}, "key must be a string"),
        ({"metadata": [1]}, "metadata must be a mapping"),
        ({"metadata": {"a": b""}}, "metadata cannot be written as JSON"),
        ({"metadata": {"a": math.nan}}, "metadata cannot be written as JSON"),
        ({"metadata": {"a": "\ud800"}}, "metadata is not valid Unicode"),
        ({"on_output": 1}, "on_output must be a function"),
    ],
)
def test_bad_step_sends_nothing(run, changes, message):
    with pytest.raises(InvalidRequest, match=message):
        run.step(**{"key": "one", "command": "true"} | changes)
