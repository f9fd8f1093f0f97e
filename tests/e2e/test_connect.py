"""The Connect services, through the official client and the code that it generates from proto/."""

import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest
from connectrpc.code import Code
from connectrpc.codec import proto_binary_codec, proto_json_codec
from connectrpc.errors import ConnectError
from protobuf.wkt import Duration

from guest import MIB, sh

PROTOS = Path(__file__).parents[2] / "proto/src/main/protobuf"
TOOLS = Path(sys.executable).parent


@pytest.fixture(scope="module")
def pb(tmp_path_factory):
    """Every generated class."""
    folder = tmp_path_factory.mktemp("connect")
    plugins = [
        {"local": str(TOOLS / f"protoc-gen-{name}"), "out": "generated"}
        for name in ("py", "connectrpc")
    ]
    template = json.dumps({"version": "v2", "plugins": plugins})
    subprocess.run(
        [TOOLS / "buf", "generate", PROTOS, "--path", PROTOS / "ramet/v1", "--template", template],
        cwd=folder,
        env={**os.environ, "BUF_CACHE_DIR": str(folder / "cache")},
        check=True,
    )
    names = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        for module in (folder / "generated/ramet/v1").glob("*_[pc]*.py"):
            names.update(vars(import_module(f"generated.ramet.v1.{module.stem}")))
    return SimpleNamespace(**names)


@pytest.fixture(params=[proto_binary_codec, proto_json_codec], ids=["binary", "json"])
def call(request, stack, pb):
    """Calls a method by its name. The client compresses each request, as it does by default."""
    services = [
        service(stack.url, codec=request.param())
        for service in (
            pb.SandboxServiceClientSync,
            pb.ProcessServiceClientSync,
            pb.FileServiceClientSync,
        )
    ]

    def call(method, *, credential=stack.api_key, key=None, timeout_ms=None, **fields):
        service = next(service for service in services if hasattr(service, method))
        message = getattr(pb, method.title().replace("_", "") + "Request")(**fields)
        headers = {"Authorization": f"Bearer {credential}"}
        if key is not None:
            headers["Idempotency-Key"] = key
        return getattr(service, method)(message, headers=headers, timeout_ms=timeout_ms)

    yield call
    for service in services:
        service.close()


@pytest.fixture
def refused(pb):
    @contextmanager
    def refused(code, ramet_code):
        with pytest.raises(ConnectError) as caught:
            yield
        assert caught.value.code == code
        (detail,) = caught.value.details
        assert detail.value(pb.ErrorDetail).code == ramet_code

    return refused


def test_the_life_of_a_sandbox(call, pb, refused):
    def content(sandbox_id):
        pieces = call("read_file", sandbox_id=sandbox_id, path="file")
        return b"".join(piece.data for piece in pieces)

    options = pb.SandboxOptions(
        name="work", labels={"over": "connect"}, idle_timeout=Duration(seconds=1000)
    )
    made = call("create_sandbox", options=options).sandbox
    assert (made.state, made.idle_timeout.seconds) == (pb.SandboxState.RUNNING, 1000)
    call("write_file", sandbox_id="work", path="file", data=b"first")
    snapshot = call("snapshot_sandbox", sandbox_id="work", name="early").snapshot
    call("write_file", sandbox_id="work", path="file", data=b"second")

    forks = call("fork_sandbox", sandbox_id="work", count=2).sandboxes
    assert [(fork.parent_id, content(fork.sandbox_id)) for fork in forks] == 2 * [
        (made.sandbox_id, b"second")
    ]
    page = call("list_sandboxes", labels={"over": "connect"}, limit=2)
    rest = call("list_sandboxes", labels={"over": "connect"}, cursor=page.next_cursor)
    assert (len(page.sandboxes), len(rest.sandboxes), rest.next_cursor) == (2, 1, "")

    assert call("pause_sandbox", sandbox_id="work").sandbox.state == pb.SandboxState.PAUSED
    paused = call("list_sandboxes", state=pb.SandboxState.PAUSED).sandboxes
    assert [each.name for each in paused] == ["work"]
    with refused(Code.FAILED_PRECONDITION, "sandbox_paused"):
        content("work")
    call("resume_sandbox", sandbox_id="work")
    assert content("work") == b"second"

    call("rollback_sandbox", sandbox_id="work", snapshot_id=snapshot.snapshot_id)
    (restored,) = call("restore_snapshot", snapshot_id=snapshot.snapshot_id).sandboxes
    assert content("work") == content(restored.sandbox_id) == b"first"
    assert call("list_snapshots", name="early").snapshots == [snapshot]
    call("delete_snapshot", snapshot_id=snapshot.snapshot_id)
    with refused(Code.NOT_FOUND, "snapshot_not_found"):
        call("get_snapshot", snapshot_id=snapshot.snapshot_id)

    call("destroy_sandbox", sandbox_id="work")
    gone = call("get_sandbox", sandbox_id=made.sandbox_id).sandbox
    assert gone.state == pb.SandboxState.DESTROYED


def test_exec(call, pb, sandbox):
    command = pb.Command(
        script='cat; echo "$WORD $PWD $(whoami)" >&2; exit 3',
        stdin=bytes(range(256)),
        env={"WORD": "é"},
        cwd="/tmp",
        user="user",
    )
    result = call("exec", sandbox_id=sandbox.sandbox_id, command=command)
    assert (result.stdout, result.stderr) == (bytes(range(256)), "é /tmp user\n".encode())
    assert result.exit.exit_code == 3

    slow = pb.Command(argv=["sleep", "600"], timeout=Duration(nanos=200_000_000))
    assert call("exec", sandbox_id=sandbox.sandbox_id, command=slow).exit.timed_out


def test_a_command_outlasts_its_deadline_and_runs_once(call, pb, sandbox):
    command = pb.Command(script="echo run >>runs; until [ -e go ]; do sleep 0.1; done; cat runs")
    request = {"sandbox_id": sandbox.sandbox_id, "command": command, "key": "once"}
    with pytest.raises(ConnectError) as late:
        call("exec", **request, timeout_ms=2000)
    assert late.value.code == Code.DEADLINE_EXCEEDED
    sandbox.write_file("go", "")
    assert call("exec", **request).stdout == b"run\n"


def test_output_streams_while_its_process_runs(call, pb, sandbox):
    command = pb.Command(script="cat; printf end >&2")
    started = call("start_process", sandbox_id=sandbox.sandbox_id, command=command, stdin_open=True)
    ids = {"sandbox_id": sandbox.sandbox_id, "process_id": started.process_id}
    (running,) = call("list_processes", sandbox_id=sandbox.sandbox_id).processes
    assert running.argv == ["sh", "-c", command.script]

    with closing(call("follow_output", **ids)) as stream:
        assert next(stream).chunks == []
        call("write_stdin", **ids, data=b"ping")
        echo = next(message for message in stream if message.chunks)
    assert echo.chunks == [pb.OutputChunk(stream=pb.OutputStream.STDOUT, data=b"ping")]

    call("close_stdin", **ids)
    rest = list(call("follow_output", **ids, offset=echo.next_offset))
    assert [chunk for message in rest for chunk in message.chunks] == [
        pb.OutputChunk(stream=pb.OutputStream.STDERR, offset=4, data=b"end")
    ]
    assert rest[-1].exit == call("get_process", **ids).process.exit is not None


def test_a_terminal_is_resized_and_signalled(call, pb, sandbox):
    command = pb.Command(script="read _; stty size; exec sleep 600")
    started = call(
        "start_process", sandbox_id=sandbox.sandbox_id, command=command, pty=pb.TerminalSize()
    )
    ids = {"sandbox_id": sandbox.sandbox_id, "process_id": started.process_id}
    call("resize_terminal", **ids, size=pb.TerminalSize(columns=132, rows=50))
    call("write_stdin", **ids, data=b"\n")

    stream, shown = call("follow_output", **ids), b""
    while not shown.strip() or not shown.endswith(b"\n"):
        shown += b"".join(chunk.data for chunk in next(stream).chunks)
    assert shown.strip() == b"50 132"
    call("signal_process", **ids, signal=15)
    assert list(stream)[-1].exit.exit_code == 128 + 15


def test_files(call, pb, sandbox, refused):
    here, data = {"sandbox_id": sandbox.sandbox_id}, os.urandom(3 * MIB + 5)
    call("write_file", **here, path="tree/é", data=data)
    call("move_file", **here, path="tree/é", to="tree/file")
    sh(sandbox, "ln -s file tree/link")

    pieces = [piece.data for piece in call("read_file", **here, path="tree/file")]
    assert b"".join(pieces) == data
    assert max(map(len, pieces)) <= MIB // 2
    first = call("list_files", **here, path="tree", limit=1)
    (link,) = call("list_files", **here, path="tree", cursor=first.next_cursor).entries
    assert (link.type, link.link_target) == (pb.FileType.SYMLINK, "file")
    file = call("stat_file", **here, path="tree/file").file
    assert first.entries == [file]
    assert (file.type, file.size) == (pb.FileType.FILE, len(data))
    assert file.modified_at.seconds == int(sh(sandbox, "stat -c %Y tree/file"))

    call("remove_file", **here, path="tree", recursive=True)
    with refused(Code.NOT_FOUND, "file_not_found"):
        list(call("read_file", **here, path="tree/file"))


def test_a_watch_sees_what_follows_its_first_message(call, pb, sandbox):
    sh(sandbox, "mkdir inner")
    with closing(call("watch_files", sandbox_id=sandbox.sandbox_id, recursive=True)) as stream:
        assert next(stream).events == []
        sh(sandbox, "mkdir inner/new")
        event = next(event for message in stream for event in message.events)
    assert event == pb.FileEvent(type=pb.FileEventType.CREATED, path="inner/new")


def test_credentials(call, sandbox, refused):
    here = {"sandbox_id": sandbox.sandbox_id}
    assert call("list_files", **here, path="/", credential=sandbox.token).entries
    with refused(Code.PERMISSION_DENIED, "unauthorized"):
        call("destroy_sandbox", **here, credential=sandbox.token)
    with refused(Code.UNAUTHENTICATED, "unauthorized"):
        list(call("read_file", **here, path="/etc/passwd", credential="wrong"))
