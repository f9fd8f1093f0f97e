import http.client
import uuid
from datetime import datetime, timedelta, timezone

import pytest
from helpers import eventually

from e2b import (
    ALL_TRAFFIC,
    AuthenticationException,
    NotFoundException,
    Sandbox,
    SandboxException,
    SandboxQuery,
    SandboxState,
    Template,
    TimeoutException,
)


def seconds_left(sandbox):
    return (sandbox.get_info().end_at - datetime.now(timezone.utc)).total_seconds()


def ids(**query):
    return [each.sandbox_id for each in Sandbox.list(SandboxQuery(**query)).next_items()]


def visit(sandbox, port):
    host = sandbox.get_host(port)
    connection = http.client.HTTPConnection("127.0.0.1", int(host.rpartition(":")[2]))
    connection.request("GET", "/", headers={"Host": host})
    with connection.getresponse() as answer:
        return answer.status, answer.read()


def test_create_connect_pause_resume_and_kill():
    sandbox = Sandbox.create(timeout=1000, metadata={"job": "one"})
    assert sandbox.sandbox_id.isalnum()
    info = sandbox.get_info()
    assert (info.template_id, info.metadata, info.state) == ("base", {"job": "one"}, "running")
    assert (info.cpu_count, info.memory_mb) == (1, 512)
    Sandbox.connect(sandbox.sandbox_id, timeout=10)
    assert 800 < seconds_left(sandbox) <= 1000
    Sandbox.connect(sandbox.sandbox_id, timeout=7200)
    assert 7000 < seconds_left(sandbox) <= 7200

    pid = sandbox.commands.run("sleep 1000", background=True, timeout=0).pid
    assert (sandbox.pause(), sandbox.pause(), sandbox.is_running()) == (True, False, False)
    assert sandbox.sandbox_id in ids(state=[SandboxState.PAUSED])
    assert sandbox.sandbox_id not in ids(state=[SandboxState.RUNNING])
    with pytest.raises(TimeoutException, match="is paused"):
        sandbox.files.read("/etc/hostname")

    resumed = Sandbox.connect(sandbox.sandbox_id)
    assert resumed.is_running()
    assert 100 < seconds_left(sandbox) <= 300
    waiting = resumed.commands.connect(pid)

    assert (sandbox.kill(), sandbox.kill(), sandbox.is_running()) == (True, False, False)
    for call in (waiting.wait, lambda: sandbox.commands.run("true")):
        with pytest.raises(TimeoutException, match="destroyed"):
            call()
    for call in (sandbox.get_info, sandbox.connect, sandbox.pause, sandbox.fork):
        with pytest.raises(NotFoundException):
            call()


def test_forks_and_their_listing():
    awkward = {"run": uuid.uuid4().hex, "a b&c": "100% é+=?"}
    with Sandbox.create(metadata=awkward) as parent:
        parent.files.write("note", "parent")
        first, second = parent.fork(count=2, timeout=1000)
        first.files.write("note", "first")
        assert [each.files.read("note") for each in (parent, second)] == ["parent", "parent"]
        assert 800 < seconds_left(second) <= 1000

        pages = Sandbox.list(SandboxQuery(metadata=awkward), limit=2)
        newest, oldest = pages.next_items(), pages.next_items()
        assert not pages.has_next
        assert {each.sandbox_id for each in newest} == {first.sandbox_id, second.sandbox_id}
        assert [(each.sandbox_id, each.metadata) for each in oldest] == [
            (parent.sandbox_id, awkward)
        ]
        ascending = Sandbox.list(SandboxQuery(metadata=awkward, template="base"), order="asc")
        assert ascending.next_items()[0].sandbox_id == parent.sandbox_id
        assert ids(metadata={**awkward, "run": "other"}) == []
        assert ids(metadata=awkward, template="other") == []
        since = oldest[0].started_at + timedelta(milliseconds=1)
        assert len(ids(metadata=awkward, started_after=since)) == 2

        second.kill()
        first.set_timeout(1)
        eventually(lambda: not first.is_running())
        assert ids(metadata=awkward) == [parent.sandbox_id]


def test_a_timeout_can_pause_and_a_call_resume():
    with Sandbox.create(lifecycle={"on_timeout": "pause", "auto_resume": True}) as sandbox:
        sandbox.set_timeout(2)
        first_end = sandbox.get_info().end_at
        eventually(lambda: not sandbox.is_running())
        sandbox.pause()  # Waits for the one that is under way.
        assert sandbox.get_info().lifecycle["on_timeout"] == "pause"
        assert sandbox.sandbox_id in sandbox.files.read("/run/ramet/identity.json")
        eventually(lambda: sandbox.get_info().end_at > first_end)


def test_snapshots(sandbox):
    name = f"ready-{uuid.uuid4().hex}"
    sandbox.files.write("stage", "saved")
    snapshot = sandbox.create_snapshot(name=name)
    sandbox.files.write("stage", "later")
    assert snapshot.names == [name]
    assert sandbox.list_snapshots().next_items() == [snapshot]
    for template in (snapshot.snapshot_id, name):
        with Sandbox.create(template) as restored:
            assert restored.files.read("stage") == "saved"
    assert [Sandbox.delete_snapshot(snapshot.snapshot_id) for _ in range(2)] == [True, False]


def test_a_preview_host(sandbox):
    reply = r"HTTP/1.0 200 OK\r\n\r\nserved"
    server = sandbox.commands.run(
        f"""perl -MIO::Socket::INET -e '
        $s = IO::Socket::INET->new(LocalAddr => "127.0.0.1:8000", Listen => 5, ReuseAddr => 1);
        $c = $s->accept; 1 while <$c> =~ /\\S/; print $c "{reply}"'""",
        background=True,
    )
    assert sandbox.get_host(8000).startswith(f"8000-{sandbox.sandbox_id}.localhost:")
    eventually(lambda: visit(sandbox, 8000) == (200, b"served"))
    server.wait()
    assert visit(sandbox, 8001)[0] == 502


def test_network_settings():
    with Sandbox.create(allow_internet_access=False) as sandbox:
        assert sandbox.get_info().allow_internet_access is False
        sandbox.update_network({"allow_out": ["one.test"], "deny_out": [ALL_TRAFFIC]})
        assert sandbox.get_info().network["allow_out"] == ["one.test"]
        with pytest.raises(SandboxException, match="denying only some"):
            sandbox.update_network({"deny_out": ["203.0.113.7"]})
        sandbox.update_network({})
        assert sandbox.get_info().allow_internet_access is True


def test_what_is_unsupported_says_so(sandbox):
    for call in (
        sandbox.get_metrics,
        lambda: sandbox.pause(keep_memory=False),
        lambda: Sandbox.create(volume_mounts={"/data": "a"}),
        lambda: Template.exists("a"),
    ):
        with pytest.raises(SandboxException, match="Ramet does not support"):
            call()
    with pytest.raises(AuthenticationException):
        Sandbox.create(api_key="e2b_" + "0" * 48)


def test_a_download_url_says_that_it_cannot_work(sandbox):
    _, _, address, target = sandbox.download_url("note").split("/", 3)
    connection = http.client.HTTPConnection(address)
    connection.request("GET", f"/{target}")
    with connection.getresponse() as answer:
        assert answer.status == 501
        assert b"use files.read" in answer.read()
