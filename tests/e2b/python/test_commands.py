import pytest
from helpers import eventually, only_current

from e2b import (
    CommandExitException,
    InvalidArgumentException,
    NotFoundException,
    PtySize,
    TimeoutException,
)


def test_foreground(sandbox):
    seen = []
    script = 'echo $GREETING $ONCE $USER $PWD "${BASH:+bash}" é; echo oops >&2; cat'
    result = sandbox.commands.run(script, envs={"ONCE": "1"}, on_stdout=seen.append)
    assert result.stdout == "".join(seen) == "hello 1 user /home/user bash é\n"
    assert (result.stderr, result.exit_code) == ("oops\n", 0)
    assert sandbox.commands.run("echo $USER $PWD", user="root").stdout == "root /root\n"
    assert sandbox.commands.run("pwd", cwd="../../tmp").stdout == "/tmp\n"
    assert len(sandbox.commands.run("head -c 2000000 /dev/zero").stdout) == 2_000_000


def test_failures(sandbox):
    with pytest.raises(CommandExitException) as failure:
        sandbox.commands.run("echo why >&2; exit 3")
    assert (failure.value.exit_code, failure.value.stderr) == (3, "why\n")
    with pytest.raises(InvalidArgumentException, match="nobody-here"):
        sandbox.commands.run("true", user="nobody-here")
    with pytest.raises(TimeoutException):
        sandbox.commands.run("sleep 1000", timeout=1)
    eventually(lambda: not sandbox.commands.list())


def test_background_stdin_and_reconnect(sandbox):
    script = "read word; echo $$ $word; wc -c"
    handle = sandbox.commands.run(script, background=True, stdin=True)
    [listed] = sandbox.commands.list()
    assert (listed.pid, listed.cmd, listed.args[-1]) == (handle.pid, "/bin/bash", script)
    handle.disconnect()
    again = sandbox.commands.connect(handle.pid)
    sandbox.commands.send_stdin(handle.pid, "back\n" + "x" * 1_200_000)
    sandbox.commands.close_stdin(handle.pid)
    assert again.wait().stdout == f"{handle.pid} back\n1200000\n"
    with pytest.raises(NotFoundException):
        sandbox.commands.connect(handle.pid)


@only_current
def test_streamed_input(sandbox):
    handle = sandbox.commands.run("cat", background=True, stdin=True)
    sandbox.commands.stream_input(handle.pid, iter(["one ", b"two"]))
    handle.close_stdin()
    assert handle.wait().stdout == "one two"


def test_kill(sandbox):
    handle = sandbox.commands.run("sleep 1000", background=True)
    assert handle.kill()
    with pytest.raises(CommandExitException) as failure:
        handle.wait()
    assert failure.value.exit_code == 137
    assert not handle.kill()


def test_a_terminal(sandbox):
    terminal = sandbox.pty.create(PtySize(rows=24, cols=80))
    terminal.disconnect()
    again, shown = sandbox.pty.connect(terminal.pid), []
    sandbox.pty.resize(terminal.pid, PtySize(rows=31, cols=101))
    sandbox.pty.send_stdin(terminal.pid, b"echo $TERM $(stty size); exit\n")
    assert again.wait(on_pty=shown.append).exit_code == 0
    assert b"xterm-256color 31 101" in b"".join(shown)
