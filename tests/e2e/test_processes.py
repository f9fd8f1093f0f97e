"""Processes that are spawned, fed, signalled and found again."""

import asyncio
import hashlib
import os
import signal

import pytest

from guest import MIB, sh
from ramet import Conflict, InvalidRequest, NotFound, TimedOut
from stack import wait_until

COUNT_LINES = 'n=0; while read -r line; do n=$((n + 1)); echo "$n $line"; done; echo end >&2'


def read_until(process, ending, offset=0):
    text = ""
    for chunk in process.output(offset):
        text += chunk.text
        if text.endswith(ending):
            return text, chunk.next_offset
    pytest.fail(f"It ended after {text!r}")


@pytest.mark.lab
def test_a_process_is_found_again_after_a_fork_a_pause_and_its_exit(client, sandbox):
    process = sandbox.spawn(COUNT_LINES, stdin="a\n")
    text, offset = read_until(process, "\n")
    assert text == "1 a\n"

    copy = sandbox.fork().process(process.process_id)
    sandbox.pause()
    sandbox.resume()
    for each, line in ((process, "parent\n"), (copy, "copy\n")):
        each.write_stdin(line, idempotency_key="once")
        each.write_stdin(line, idempotency_key="once")
        assert read_until(each, "\n", offset)[0] == f"2 {line}"
        each.close_stdin()

    assert copy.wait().stdout == "1 a\n2 copy\n"
    process.wait()
    again = client.get(sandbox.sandbox_id).process(process.process_id)
    chunks = [(chunk.stream, chunk.text) for chunk in again.output(offset)]
    assert chunks == [("stdout", "2 parent\n"), ("stderr", "end\n")]
    assert (again.info().exit_code, sandbox.processes()) == (0, [])
    with pytest.raises(Conflict, match="ended"):
        again.write_stdin("late")
    with pytest.raises(NotFound):
        sandbox.process("pr" + "a" * 20)


def test_large_binary_input_arrives_whole(sandbox):
    data = os.urandom(5 * MIB + 3)
    process = sandbox.spawn(["md5sum"])
    process.write_stdin(data)
    process.close_stdin()
    assert process.wait().stdout.split()[0] == hashlib.md5(data).hexdigest()


def test_a_signal_can_be_caught_and_a_kill_ends_the_whole_tree(sandbox):
    script = "trap 'echo caught' USR1; setsid sleep 9999 & echo ready; while :; do read -r _; done"
    process = sandbox.spawn(["bash", "-c", script], user="user")
    _, offset = read_until(process, "ready\n")
    wait_until(lambda: sandbox.exec("pgrep -x sleep").exit_code == 0, "the child")
    (listed,) = (each.info() for each in sandbox.processes())
    assert (listed.command, listed.pty) == (["bash", "-c", script], False)
    assert sh(sandbox, f"ps -o user= -p {listed.pid}") == "user"

    process.kill(signal.SIGUSR1)
    assert read_until(process, "\n", offset)[0] == "caught\n"
    with pytest.raises(TimedOut):
        process.wait(timeout=0)
    with pytest.raises(InvalidRequest, match="no terminal"):
        process.resize(10, 10)

    process.kill()
    assert process.wait().exit_code == 137
    assert process.wait(timeout=0).stdout == "ready\ncaught\n"
    wait_until(lambda: sandbox.exec("pgrep -x sleep").exit_code == 1, "the child to end")


def test_a_terminal_belongs_to_its_user_and_turns_keys_into_signals(sandbox):
    script = "stat -c %U $(tty); stty size; read -r _; stty size; exec cat"
    process = sandbox.spawn(script, pty=True, user="user", columns=100, rows=30)
    text, offset = read_until(process, "100\r\n")
    assert text == "user\r\n30 100\r\n"
    process.resize(61, 17)
    process.write_stdin("\n")
    assert read_until(process, "61\r\n", offset)[0] == "\r\n17 61\r\n"
    process.write_stdin("\x03")
    assert process.wait().exit_code == 130


def test_a_spawned_command_keeps_a_sandbox_awake_and_a_terminal_does_not(client):
    working, waiting = client.sandbox(), client.sandbox()
    working.spawn(["cat"])
    working.update(idle_timeout=1)
    terminal = waiting.spawn(["cat"], pty=True)
    waiting.update(idle_timeout=3)

    wait_until(lambda: waiting.info().state == "paused", "the idle pause")
    assert working.info().state == "running"
    waiting.update(idle_timeout=0)
    waiting.resume()
    terminal.close_stdin()
    assert terminal.wait().exit_code == 0


def test_the_async_client_spawns_copies_and_watches(stack, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "file").write_bytes(data := os.urandom(3 * MIB))

    async def use():
        async with stack.async_client() as client, client.sandbox() as sandbox:
            async with sandbox.watch() as watch:
                await sandbox.upload(tmp_path / "in", "tree")
                events = watch.events()
                assert (await anext(events)).path == "tree"
                await events.aclose()
            await sandbox.download("tree", tmp_path / "out")
            process = await sandbox.spawn(["rev"], stdin="abc\n")
            await process.close_stdin()
            return [chunk.text async for chunk in process.output()]

    assert asyncio.run(use()) == ["cba\n"]
    assert (tmp_path / "out" / "file").read_bytes() == data
