import json
from datetime import datetime, timezone

import pytest

from durable_fakes import AT, answer
from fakes import ID, no_content, ok, problem, sandbox_json
from ramet import InvalidRequest, Preview, SandboxToken

NOW = datetime(2026, 1, 2, 3, 4, 5, tzinfo=timezone.utc)
PREVIEW = {"port": 8000, "url": "http://a.localhost:2/?credential", "public": False, "wake": True}


@pytest.fixture
def identity(monkeypatch, tmp_path):
    path = tmp_path / "identity.json"
    monkeypatch.setattr("ramet._guest._IDENTITY_FILE", path)
    return path


def test_preview_is_exposed_listed_and_revoked(sandbox, server):
    answered = PREVIEW | {"created_at": AT}
    server.answer(ok(**answered), ok(previews=[answered]), no_content())
    preview = sandbox.expose(8000, wake=True, idempotency_key="in")
    assert server.last_json == {"public": False, "wake": True}
    assert sandbox.previews() == [preview] == [Preview(**PREVIEW, created_at=NOW)]
    assert "credential" not in repr(preview)
    sandbox.unexpose(8000, idempotency_key="out")
    path = f"/v1/sandboxes/{ID}/previews"
    assert server.routes == [f"PUT {path}/8000", f"GET {path}", f"DELETE {path}/8000"]
    assert server.keys == ["in", None, "out"]


def test_empty_scopes_do_not_become_the_default_ones(sandbox, server):
    server.otherwise = problem("invalid_request", 400)
    with pytest.raises(InvalidRequest):
        sandbox.issue_token([])
    assert server.last_json == {"scopes": []}


def test_token_is_issued(sandbox, server):
    server.answer(answer(201, {"token": "credential", "scopes": ["exec"], "expires_at": AT}))
    issued = sandbox.issue_token(scopes=["exec"], expires_in=90, idempotency_key="mine")
    assert issued == SandboxToken(token="credential", scopes=("exec",), expires_at=NOW)
    assert "credential" not in repr(issued)
    assert (server.routes, server.keys) == ([f"POST /v1/sandboxes/{ID}/tokens"], ["mine"])
    assert server.last_json == {"scopes": ["exec"], "expires_in": 90}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.expose("8000"), "port must be an integer, not str"),
        (lambda s: s.unexpose("../.."), "port must be an integer, not str"),
        (lambda s: s.expose(8000, public="false"), "public must be True or False"),
        (lambda s: s.issue_token("exec"), r'scopes must be a list of strings such as \["exec"\]'),
        (lambda s: s.issue_token(["exec"], NOW), "expires_in must be a number of seconds"),
    ],
)
def test_slip(sandbox, call, message):
    with pytest.raises(InvalidRequest, match=message):
        call(sandbox)


def test_current_follows_a_fork_and_outlives_with(client, server, identity):
    for sandbox_id in ("parent", "child"):
        identity.write_text(json.dumps({"sandbox_id": sandbox_id}))
        server.answer(ok(**sandbox_json(sandbox_id)))
        with client.current() as own:
            assert own.sandbox_id == sandbox_id
    assert server.routes == ["GET /v1/sandboxes/parent", "GET /v1/sandboxes/child"]


@pytest.mark.usefixtures("identity")
def test_current_outside_a_sandbox(client):
    with pytest.raises(InvalidRequest, match="only inside a sandbox"):
        client.current()


@pytest.mark.parametrize("content", [b"", b"[]", b"{}", b"\xff"])
def test_current_with_a_damaged_file(client, identity, content):
    identity.write_bytes(content)
    with pytest.raises(InvalidRequest, match=r"Cannot read an id from .*identity\.json"):
        client.current()
