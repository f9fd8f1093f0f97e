from datetime import datetime, timezone

import pytest

from fakes import (
    ID,
    KEY,
    URL,
    created,
    forked,
    no_content,
    ok,
    operation,
    problem,
    problem_json,
    sandbox_json,
)
from ramet import CapacityExceeded, InvalidRequest, RametError, Template


def test_create_sends_only_what_was_given(client, server):
    server.answer(created())
    sandbox = client.sandbox()
    assert (sandbox.sandbox_id, sandbox.token) == (ID, f"secrettoken-{ID}")
    assert server.routes == ["POST /v1/sandboxes"]
    assert server.last_json == {"template": "base"}
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"


def test_create_sends_every_option(client, server):
    options = {
        "vcpus": 2,
        "memory_mib": 1024,
        "disk_mib": 8192,
        "name": "main",
        "env": {"GREETING": "grüß 'dich'"},
        "labels": {"team": "a"},
        "capacity_timeout": 0,
    }
    server.answer(created())
    client.sandbox("python", idempotency_key="my key", **options)
    assert server.last_json == {"template": "python", **options}
    assert server.keys == ["my key"]


def test_accepted_create_is_polled_through_states_known_and_new(client, server):
    server.answer(operation("running", status=202), operation("queued"), operation("succeeded", ID))
    assert client.sandbox().sandbox_id == ID
    assert server.routes == ["POST /v1/sandboxes", *["GET /v1/operations/op1"] * 2]
    assert int(server.requests[-1].url.params["wait"]) > 0


def test_failed_operation_raises_its_error(sandbox, server):
    error = problem_json("capacity_exceeded", 503, retryable=True)
    server.answer(operation("running", status=202), operation("failed", error=error))
    with pytest.raises(CapacityExceeded, match="The cause of capacity_exceeded"):
        sandbox.fork(2)


def test_accepted_destroy_is_polled(sandbox, server):
    server.answer(operation("running", status=202), operation("succeeded"))
    sandbox.destroy()
    assert server.routes == [f"DELETE /v1/sandboxes/{ID}", "GET /v1/operations/op1"]


def test_leaving_with_destroys_that_sandbox_alone_even_after_an_error(sandbox, server):
    server.answer(forked("child"), no_content())
    sandbox.fork()
    with pytest.raises(KeyError), sandbox:
        raise KeyError
    assert server.routes[1:] == [f"DELETE /v1/sandboxes/{ID}"]


def test_found_sandboxes_outlive_with(client, server):
    server.answer(ok(**sandbox_json()), ok(sandboxes=[sandbox_json()], next_cursor=None))
    with client.get("main") as named, client.list()[0] as listed:
        assert named.sandbox_id == listed.sandbox_id == ID
    assert server.routes == ["GET /v1/sandboxes/main", "GET /v1/sandboxes"]


def test_fork_gives_one_sandbox(sandbox, server):
    options = {"name": "try", "env": {"A": "1"}, "labels": {"b": "2"}, "capacity_timeout": 5}
    server.answer(forked("child"), no_content())
    with sandbox.fork(**options) as child:
        assert child.sandbox_id == "child"
        assert server.last_json == {"count": 1, **options}
    assert server.routes == [f"POST /v1/sandboxes/{ID}/forks", "DELETE /v1/sandboxes/child"]


def test_fork_of_one_gives_a_list(sandbox, server):
    server.answer(forked("child"))
    assert [child.sandbox_id for child in sandbox.fork(1)] == ["child"]


def test_fork_of_zero_is_left_for_the_server_to_refuse(sandbox, server):
    server.answer(problem("invalid_request", 400))
    with pytest.raises(InvalidRequest):
        sandbox.fork(0)
    assert server.last_json == {"count": 0}


def test_list_of_forks_destroys_all_even_if_some_fail(sandbox, server):
    ids = [f"child{number}" for number in range(40)]
    failures = {"child3": problem("first", 500), "child30": problem("second", 500)}
    server.answer(forked(*ids))
    server.otherwise = lambda request: failures.get(request.url.path.split("/")[-1], no_content())
    with pytest.raises(RametError, match="The cause of first"), sandbox.fork(40):
        pass
    assert sorted(server.routes[1:]) == sorted(f"DELETE /v1/sandboxes/{each}" for each in ids)


def test_fork_taken_from_the_list_is_kept(sandbox, server):
    server.answer(forked("winner", "loser"), no_content())
    with sandbox.fork(2) as forks:
        forks.pop(0)
    assert server.routes[1:] == ["DELETE /v1/sandboxes/loser"]


def test_list_follows_pages_with_its_filters(client, server):
    server.answer(
        ok(sandboxes=[sandbox_json("one")], next_cursor="a+b="),
        ok(sandboxes=[sandbox_json("two")], next_cursor=None),
    )
    found = client.list({"k": "a=b&c", "empty": ""}, state="running", parent_id=ID)
    assert [sandbox.sandbox_id for sandbox in found] == ["one", "two"]
    for request in server.requests:
        assert request.url.params.get_list("label") == ["k=a=b&c", "empty="]
        assert (request.url.params["state"], request.url.params["parent_id"]) == ("running", ID)
    assert [request.url.params.get("cursor") for request in server.requests] == [None, "a+b="]


def test_info_has_every_field_but_the_token(sandbox, server):
    body = sandbox_json(
        name="main",
        state="hibernating",
        reason="why",
        parent_id="parent",
        labels={"a": "b"},
        vmm_reason="there is no KVM",
        shared_memory_bytes=7,
        private_memory_bytes=3,
    )
    server.answer(ok(**body))
    del body["token"], body["from_a_newer_server"]
    body["created_at"] = datetime(2026, 1, 2, 3, 4, 5, tzinfo=timezone.utc)
    assert vars(sandbox.info()) == body


def test_info_has_absent_memory_if_the_server_reports_it(sandbox, server):
    server.answer(ok(**sandbox_json(absent_memory_bytes=4096, page_faults=0)), ok(**sandbox_json()))
    newer, older = sandbox.info(), sandbox.info()
    assert (newer.absent_memory_bytes, newer.page_faults) == (4096, 0)
    assert (older.absent_memory_bytes, older.page_faults) == (None, None)


@pytest.mark.parametrize(
    ("text", "microsecond"),
    [("03:04:05.1Z", 100000), ("03:04:05.123456789Z", 123456), ("04:04:05+01:00", 0)],
)
def test_timestamps_of_any_precision(sandbox, server, text, microsecond):
    server.answer(ok(**sandbox_json(created_at=f"2026-01-02T{text}")))
    assert sandbox.info().created_at == datetime(2026, 1, 2, 3, 4, 5, microsecond, timezone.utc)


def test_templates(client, server):
    server.answer(ok(templates=[{"name": "base", "min_disk_mib": 600, "new": 1}]))
    assert client.templates() == [Template(name="base", min_disk_mib=600)]


def test_reprs_identify_but_hold_no_secret(client, sandbox, server):
    server.answer(ok(**sandbox_json()), forked("child"))
    shown = repr([client, sandbox, sandbox.info(), sandbox.fork(1)])
    assert all(part in shown for part in (URL, ID, "child"))
    assert "secret" not in shown


def test_closed_client_says_so(client, sandbox):
    client.close()
    with pytest.raises(InvalidRequest, match="closed"):
        sandbox.info()
