"""Names, labels and lists."""

from datetime import datetime, timezone

import pytest

from guest import sh
from ramet import Conflict, SandboxNotFound


def ids(sandboxes):
    return sorted(sandbox.sandbox_id for sandbox in sandboxes)


def test_info(client):
    sandbox = client.sandbox(name="main", labels={"team": "a"})
    info = sandbox.info()
    assert (info.sandbox_id, info.name, info.labels) == (sandbox.sandbox_id, "main", {"team": "a"})
    assert (info.state, info.reason, info.parent_id) == ("running", None, None)
    assert info.vmm in ("qemu", "firecracker")
    assert info.host_id
    assert info.created_at <= datetime.now(timezone.utc)
    assert 0 < info.shared_memory_bytes + info.private_memory_bytes <= 512 * 1024 * 1024


def test_name_is_unique_among_live_sandboxes(client):
    first = client.sandbox(name="main")
    assert sh(client.get("main"), "uname -n") == first.sandbox_id
    for take_name in (client.sandbox, first.fork):
        with pytest.raises(Conflict, match="main"):
            take_name(name="main")

    other = first.fork()
    first.destroy()
    with pytest.raises(SandboxNotFound, match="main"):
        client.get("main")
    second = other.fork(name="main")
    assert client.get("main").sandbox_id == second.sandbox_id


def test_list_filters(client):
    odd = "a=b&c é"
    parent = client.sandbox(labels={"suite": "list", "role": "parent"})
    children = parent.fork(2, labels={"role": odd})
    grandchild = children[0].fork(labels={"suite": "other"})

    assert ids(client.list()) == ids([parent, *children, grandchild])
    assert ids(client.list({"role": odd})) == ids([*children, grandchild])
    assert ids(client.list({"role": odd, "suite": "list"})) == ids(children)
    assert ids(client.list(parent_id=parent.sandbox_id)) == ids(children)
    assert client.list({"role": "none"}) == client.list(state="failed") == []

    children[1].destroy()
    assert ids(client.list({"suite": "list"}, state="running")) == ids([parent, children[0]])
    assert ids(client.list({"suite": "list"}, state="destroyed")) == ids([children[1]])


def test_pages_hold_each_sandbox_once(sandbox, rest):
    family = [sandbox, *sandbox.fork(2)]
    first = rest.get("/v1/sandboxes", params={"limit": 2}).json()
    second = rest.get("/v1/sandboxes", params={"limit": 2, "cursor": first["next_cursor"]}).json()
    assert (len(first["sandboxes"]), second["next_cursor"]) == (2, None)
    listed = first["sandboxes"] + second["sandboxes"]
    assert sorted(each["sandbox_id"] for each in listed) == ids(family)
