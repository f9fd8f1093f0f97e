"""The terminal: its WebSocket, and `ramet shell` on top of it."""

import json

import pytest

from stack import TIME_SCALE, wait_until
from terminal import Cli


@pytest.fixture
def sandbox(client):
    return client.sandbox(auto_resume=True)


@pytest.fixture
def attach(stack, sandbox):
    # The emulated host lacks the package, and collects this file.
    from websockets.sync.client import connect

    def attach(process, credential, offset=0):
        route = f"/v1/sandboxes/{sandbox.sandbox_id}/processes/{process.process_id}/terminal"
        url = f"ws{stack.url.removeprefix('http')}{route}?offset={offset}"
        protocols = ["ramet.terminal", f"bearer.{credential}"]
        return connect(url, subprotocols=protocols, open_timeout=120 * TIME_SCALE)

    return attach


def test_a_page_attaches_by_subprotocol_and_comes_back_by_offset(client, sandbox, attach):
    process = sandbox.spawn("read -r _; stty size; read -r code; exit $code", pty=True)
    with attach(process, sandbox.token) as socket:
        assert socket.subprotocol == "ramet.terminal"
        socket.send(json.dumps({"type": "resize", "columns": 77, "rows": 11}))
        socket.send(b"\r")
        seen = b""
        while not seen.endswith(b"77\r\n"):
            seen += socket.recv()
    assert seen == b"\r\n11 77\r\n"

    with attach(process, sandbox.token, offset=len(seen)) as socket:
        socket.send(b"5\r")
        *output, last = socket
    assert (b"".join(output), json.loads(last)["exit"]["exit_code"]) == (b"5\r\n", 5)
    wait_until(lambda: "attachTerminal" in {it.action for it in client.audit()}, "the audit event")


def test_a_terminal_needs_the_exec_scope_for_as_long_as_it_is_open(client, sandbox, attach):
    from websockets.exceptions import InvalidStatus

    process = sandbox.spawn(["cat"], pty=True)
    for credential, status in (("wrong", 401), (sandbox.issue_token(["files"]).token, 403)):
        with pytest.raises(InvalidStatus, match=str(status)):
            attach(process, credential).__enter__()
    with attach(process, sandbox.token) as socket:
        socket.send("ls")
        assert [json.loads(message)["code"] for message in socket] == ["invalid_request"]

    with attach(process, sandbox.token) as typing, attach(process, sandbox.token) as watching:
        client.rotate_signing_key()
        typing.send(b"too late")
        for socket in (typing, watching):
            assert [json.loads(message)["code"] for message in socket] == ["unauthorized"]
    assert process.info().next_offset == 0


def test_an_open_terminal_does_not_undo_a_pause(sandbox, attach):
    process = sandbox.spawn(["cat"], pty=True)
    with attach(process, sandbox.token) as socket:
        sandbox.pause()
        assert [json.loads(message)["code"] for message in socket] == ["sandbox_paused"]
    assert sandbox.info().state == "paused"
    with attach(process, sandbox.token) as socket:
        socket.send(b"x")
        assert socket.recv() == b"x"


def test_an_editor_outlasts_a_pause_its_client_and_the_servers(stack, sandbox):
    ramet, name = Cli(stack), sandbox.sandbox_id
    with ramet.on_terminal("shell", name) as terminal:
        terminal.expect("/workspace# ")
        terminal.type("stty size; vim.tiny -N note\r")
        terminal.expect("30 100")
        terminal.expect("[New]")
        terminal.type("ibefore é")
        terminal.expect("é")
        terminal.type("\x1d")
        terminal.expect(f"ramet shell {name}")
        assert (terminal.process.wait(), terminal.is_raw()) == (0, False)

    sandbox.spawn(["cat"], pty=True)
    sandbox.pause()
    with ramet.on_terminal("shell", name) as terminal:
        terminal.expect("é")
        terminal.resize(90, 20)
        for service in ("api", "hostd"):
            stack.wait_for_restart(service, stack.kill(service))
        terminal.type(" and after\x1b:wq\r")
        terminal.expect("written")
        terminal.expect("/workspace# ")
        terminal.type("stty size; exit 6\r")
        terminal.expect("20 90")
        assert terminal.process.wait() == 6
    assert sandbox.read_file("note").decode() == "before é and after\n"
