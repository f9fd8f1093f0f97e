from datetime import datetime, timedelta, timezone

import pytest

from durable_fakes import AT
from fakes import ID, ok
from ramet import AuditEvent, InvalidRequest, Quota, Resources, Usage, UsageFigures

NOW = datetime(2026, 1, 2, 3, 4, 5, tzinfo=timezone.utc)


def figures(scale):
    seconds = {"vcpu_seconds": 1.5, "memory_gib_seconds": 2.5, "stored_gib_seconds": 3.5}
    return {name: value * scale for name, value in (seconds | {"stored_bytes": 4}).items()}


def usage_page(groups, next_cursor=None):
    rows = [{"key": key, **figures(scale)} for key, scale in groups.items()]
    period = {"from": "2026-01-01T03:04:05Z", "to": AT}
    return ok(**period, total=figures(3), groups=rows, next_cursor=next_cursor)


def test_usage_needs_no_argument(client, server):
    server.answer(usage_page({}))
    total = UsageFigures(**figures(3))
    assert client.usage() == Usage(start=NOW - timedelta(days=1), end=NOW, total=total, groups={})
    assert server.routes == ["GET /v1/usage"]
    assert list(server.requests[0].url.params) == ["limit"]


def test_usage_is_filtered_and_gathered_from_every_page(client, server):
    server.answer(usage_page({None: 1}, "more"), usage_page({"a": 2}))
    usage = client.usage(
        start=NOW.astimezone(timezone(timedelta(hours=2))),
        end=NOW + timedelta(milliseconds=5),
        sandbox_id=ID,
        labels={"a": "b=c", "d": ""},
        group_by="label:team",
    )
    assert usage.total == UsageFigures(**figures(3))
    assert usage.groups == {None: UsageFigures(**figures(1)), "a": UsageFigures(**figures(2))}
    assert server.requests[1].url.params.multi_items() == [
        ("from", AT),
        ("to", "2026-01-02T03:04:05.005000Z"),
        ("label", "a=b=c"),
        ("label", "d="),
        ("sandbox_id", ID),
        ("group_by", "label:team"),
        ("limit", "1000"),
        ("cursor", "more"),
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda c: c.usage(start=NOW.replace(tzinfo=None)), "start needs a time zone"),
        (lambda c: c.usage(end=NOW.timestamp()), "end must be a datetime, not float"),
        (lambda c: c.usage(labels={"a=b": "c"}), "cannot contain '='"),
        (lambda c: c.usage(group_by=["sandbox"]), "group_by must be a string"),
        (lambda c: c.audit(since="today"), "since must be a datetime, not str"),
        (lambda c: c.rotate_signing_key(grace=-1), "grace must be .* 0 or more"),
    ],
)
def test_slip(client, call, message):
    with pytest.raises(InvalidRequest, match=message):
        call(client)


def test_quota(client, server):
    used = {"sandboxes": 1, "vcpus": 2, "memory_mib": 512, "stored_bytes": 0}
    limits = dict.fromkeys(used) | {"sandboxes": 3}
    server.answer(ok(limits=limits, used=used))
    assert client.quota() == Quota(limits=Resources(**limits), used=Resources(**used))
    assert server.routes == ["GET /v1/quota"]


def test_audit_is_gathered_from_every_page(client, server):
    event = {"actor_kind": "api_key", "actor_id": "key1", "address": "127.0.0.1", "count": 1}
    event |= {"action": "forkSandbox", "target": ID, "outcome": "ok", "request_id": "req1"}
    for event_id, cursor in (("first", "more"), ("second", None)):
        answered = event | {"event_id": event_id, "at": AT, "created_ids": ["child"]}
        server.answer(ok(events=[answered], next_cursor=cursor))
    assert client.audit(since=NOW) == [
        AuditEvent(**event, event_id=event_id, at=NOW, created_ids=("child",))
        for event_id in ("first", "second")
    ]
    assert server.routes == ["GET /v1/audit"] * 2
    assert dict(server.requests[1].url.params) == {"since": AT, "limit": "1000", "cursor": "more"}


def test_signing_key_is_rotated_under_a_key(client, server):
    server.answer(ok())
    client.rotate_signing_key(grace=30, idempotency_key="mine")
    assert (server.routes, server.keys) == (["POST /v1/signing-keys/rotate"], ["mine"])
    assert server.last_json == {"grace": 30}
