import pickle

import httpx
import pytest

import ramet
from fakes import ok, problem, ran


@pytest.mark.parametrize(
    ("code", "status", "retryable", "expected"),
    [
        ("invalid_request", 400, False, ramet.InvalidRequest),
        ("unauthorized", 403, False, ramet.Unauthorized),
        ("not_found", 404, False, ramet.NotFound),
        ("sandbox_not_found", 404, False, ramet.SandboxNotFound),
        ("file_not_found", 404, False, ramet.FileNotFound),
        ("snapshot_not_found", 404, False, ramet.SnapshotNotFound),
        ("snapshot_unusable", 409, False, ramet.SnapshotUnusable),
        ("sandbox_paused", 409, False, ramet.SandboxPaused),
        ("conflict", 409, False, ramet.Conflict),
        ("sandbox_failed", 409, False, ramet.SandboxFailed),
        ("capacity_exceeded", 503, True, ramet.CapacityExceeded),
        ("quota_exceeded", 429, False, ramet.QuotaExceeded),
        ("sandbox_full", 507, False, ramet.SandboxFull),
        ("internal", 500, False, ramet.RametError),
        ("from_a_newer_server", 503, True, ramet.RametError),
    ],
)
def test_problem_is_typed_and_final(client, server, code, status, retryable, expected):
    server.answer(problem(code, status, retryable))
    with pytest.raises(ramet.RametError) as caught:
        client.sandbox()
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert type(error) is expected
        assert (error.code, error.retryable, error.request_id) == (code, retryable, "req1")
        assert str(error) == f"The cause of {code}."


def test_command_failure_survives_pickling(sandbox, server):
    server.answer(ran(b"out", exit_code=2))
    with pytest.raises(ramet.CommandFailed) as caught:
        sandbox.exec("false", check=True)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.result, str(copy)) == (caught.value.result, str(caught.value))


@pytest.mark.parametrize(
    "answer",
    [
        httpx.Response(404, text="<html>nginx</html>"),
        httpx.Response(500, json=["not", "ours"]),
        httpx.Response(400, json={"code": 3, "detail": "not ours"}),
        httpx.Response(302, headers={"Location": "http://127.0.0.1:2/login"}),
        httpx.Response(200, content=b"\xff<html>"),
        httpx.Response(200, json=[]),
        ok(token="secret"),
        httpx.DecodingError("not gzip"),
    ],
)
def test_answer_from_something_else_is_named_as_such(client, server, answer):
    server.answer(answer)
    with pytest.raises(ramet.RametError, match=r"http://127\.0\.0\.1:1") as caught:
        client.get("main")
    assert caught.value.code == "unexpected_response"
    assert "secret" not in str(caught.value)
