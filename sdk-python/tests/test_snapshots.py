import asyncio
import pickle
from datetime import datetime, timezone

import pytest

from durable_fakes import SNAPSHOT, answer, snapshot_json
from fakes import ID, created, forked, no_content, ok, operation, sandbox_json
from ramet import InvalidRequest, SnapshotNotFound, Unavailable


@pytest.fixture
def snapshot(sandbox, server):
    server.answer(answer(201, snapshot_json()))
    return sandbox.snapshot("ready")


def test_snapshot_has_every_field(server, snapshot):
    assert server.routes == [f"POST /v1/sandboxes/{ID}/snapshots"]
    assert server.last_json == {"name": "ready"}
    created_at = datetime(2026, 1, 2, 3, 4, 5, tzinfo=timezone.utc)
    assert vars(snapshot) == snapshot_json() | {"created_at": created_at}


def test_a_snapshot_becomes_a_template_but_its_pickle_has_no_client(server, snapshot):
    server.answer(ok(name="mine", min_disk_mib=1, built_in=False))
    named = snapshot.as_template("mine")
    assert (asyncio.run(named) if asyncio.iscoroutine(named) else named).name == "mine"
    assert server.routes[-1] == "PUT /v1/templates/mine"
    assert server.last_json == {"snapshot_id": SNAPSHOT}
    copy = pickle.loads(pickle.dumps(snapshot))
    assert copy == snapshot
    with pytest.raises(InvalidRequest, match="name_template"):
        copy.as_template("mine")


def test_accepted_snapshot_is_polled(sandbox, server, snapshot):
    server.answer(operation("running", status=202), ok(state="succeeded", snapshot=snapshot_json()))
    assert sandbox.snapshot() == snapshot


def test_replayed_snapshot_that_was_deleted_says_so(sandbox, server):
    server.answer(operation("running", status=202), ok(state="succeeded", snapshot=None))
    with pytest.raises(SnapshotNotFound, match="deleted"):
        sandbox.snapshot()


def test_restore_is_like_fork(client, server, snapshot):
    server.answer(forked("one"), no_content(), forked("two", "three"))
    with client.restore(snapshot, disk_only=True, name="n") as one:
        assert one.sandbox_id == "one"
        assert server.last_json == {"count": 1, "disk_only": True, "name": "n"}
    assert [each.sandbox_id for each in client.restore(SNAPSHOT, 2)] == ["two", "three"]
    restore = f"POST /v1/snapshots/{SNAPSHOT}/restores"
    assert server.routes[1:] == [restore, "DELETE /v1/sandboxes/one", restore]


def test_timers_that_are_zero_or_false_are_sent(client, sandbox, server):
    timers = {"idle_timeout": 0, "max_lifetime": 0, "auto_resume": False}
    server.answer(created(), forked("child"), forked("restored"))
    for call in (client.sandbox, sandbox.fork, lambda **given: client.restore(SNAPSHOT, **given)):
        call(**timers)
        assert timers.items() <= server.last_json.items()


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        ("pause", {}),
        ("resume", {"disk_only": True, "capacity_timeout": 3}),
        ("rollback", {"snapshot_id": SNAPSHOT, "disk_only": False, "capacity_timeout": 3}),
    ],
)
def test_change_of_state_is_awaited(sandbox, server, verb, options):
    server.answer(ok(**sandbox_json()), operation("running", status=202), operation("succeeded"))
    getattr(sandbox, verb)(**options, idempotency_key="mine")
    assert (server.last_json, server.keys) == (options, ["mine"])
    getattr(sandbox, verb)(**options)
    assert server.routes == [*[f"POST /v1/sandboxes/{ID}/{verb}"] * 2, "GET /v1/operations/op1"]


def test_update_can_clear_the_labels(sandbox, server):
    server.answer(ok(**sandbox_json()))
    sandbox.update({})
    assert (server.routes, server.last_json) == ([f"PATCH /v1/sandboxes/{ID}"], {"labels": {}})


def test_snapshots_follows_pages_with_its_filters(client, server):
    server.answer(
        ok(snapshots=[snapshot_json("one")], next_cursor="more"),
        ok(snapshots=[snapshot_json("two")], next_cursor=None),
    )
    found = client.snapshots(sandbox_id=ID, name="ready")
    assert [each.snapshot_id for each in found] == ["one", "two"]
    expected = {"sandbox_id": ID, "name": "ready", "limit": "1000", "cursor": "more"}
    assert dict(server.requests[-1].url.params) == expected


def test_delete_that_the_host_does_not_confirm_gives_up(client, server, clock):
    def still_running(_):
        clock.now += 30
        return operation("running", status=202)

    server.otherwise = still_running
    with pytest.raises(Unavailable, match="deletion is recorded"):
        client.delete_snapshot(SNAPSHOT)
    assert server.routes[0] == f"DELETE /v1/snapshots/{SNAPSHOT}"


def test_bad_arguments(client, sandbox):
    for call, message in [
        (lambda: sandbox.rollback(None), "snapshot_id must be a snapshot or its id, not NoneType"),
        (lambda: client.restore(sandbox), "snapshot_id must be a snapshot or its id"),
        (lambda: client.delete_snapshot(".."), "A snapshot id cannot be"),
        (lambda: sandbox.fork(auto_resume=1), "auto_resume must be True or False"),
        (lambda: sandbox.update(idle_timeout=-1), "idle_timeout must be .* 0 or more"),
    ]:
        with pytest.raises(InvalidRequest, match=message):
            call()
