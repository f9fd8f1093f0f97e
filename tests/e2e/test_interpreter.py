"""`run_code` on real VMs. sdk-python/tests/test_interpreter.py has what needs none."""

import asyncio
from dataclasses import replace

import pytest

from durable import wait_for_state
from guest import sh, wait_for_file
from ramet import Conflict, InvalidRequest, RametError, _code_calls

SPIN = "open('spinning', 'w').close()\nwhile True: pass"
PICTURE = "display({'image/png': bytes(range(256)) * 20_000}, raw=True)"


def test_variables_outlast_an_interrupt_a_fork_and_an_idle_pause(client, background):
    parent = client.sandbox("python", auto_resume=True)
    first = parent.run_code(f"import os; seen = [1]; print(os.getcwd()); {PICTURE}; seen")
    assert (first.text, first.stdout, first.stderr, first.error) == (
        "[1]",
        "/workspace\n",
        "",
        None,
    )
    assert first.results[0].png == bytes(range(256)) * 20_000

    running = background(parent.run_code, SPIN)
    wait_for_file(parent, "spinning")
    fork = parent.fork(env={"WHO": "fork"})
    assert [each.interrupt_code() for each in (parent, fork)] == [True, True]
    assert running.result().error.name == "KeyboardInterrupt"
    assert fork.run_code("seen.append(os.environ['WHO']); seen").text == "[1, 'fork']"

    # A kernel that waits is no running command.
    assert parent.processes() == []
    parent.update(idle_timeout=1)
    wait_for_state(parent, "paused")
    assert parent.run_code("seen").text == "[1]"


def test_a_repeat_runs_nothing_and_a_death_is_reported(stack, client):
    sandbox = client.sandbox("python")
    count = "n = globals().get('n', 0) + 1; n"
    assert [sandbox.run_code(count, idempotency_key="k").text for _ in range(2)] == ["1", "1"]
    with pytest.raises(Conflict):
        sandbox.run_code("n", idempotency_key="k")

    async def go_on():
        async with stack.async_client() as other:
            same = await other.get(sandbox.sandbox_id)
            return await same.run_code(SPIN, timeout=1), await same.run_code(count)

    stopped, counted = asyncio.run(go_on())
    assert (stopped.timed_out, stopped.error.name, counted.text) == (True, "KeyboardInterrupt", "2")

    greedy = sandbox.run_code("print('more'); [b'x' * 2**25 for _ in range(99)]")
    assert (greedy.error.name, greedy.stdout) == ("KernelDied", "more\n")
    assert "out of memory" in greedy.error.value
    assert sandbox.run_code(count).text == "1"


def test_a_kernel_can_run_as_user_and_serves_no_other_account(client):
    sandbox = client.sandbox("python")

    def run_as_user(code):
        """As in a template whose default user is not root."""
        call = _code_calls.run(sandbox.sandbox_id, code, None, None)
        relay = client._connection.send(replace(call, json={**call.json, "user": "user"}))
        return _code_calls.code_result(relay)

    result = run_as_user("import os; os.getuid()")
    assert (result.text, result.stderr) == ("1000", "")
    with pytest.raises(RametError, match="Another user's"):
        sandbox.run_code("1")
    # The supervisor checks too, and hangs up without waiting for a request.
    connect = f"s = socket.socket(socket.AF_UNIX); s.connect('\\0{_code_calls.ADDRESS}')"
    program = f"import socket; {connect}; print(s.recv(1))"
    assert sh(sandbox, ["python", "-c", program], timeout=120) == "b''"


def test_a_template_without_python_or_ipython_is_refused_with_the_cure(client):
    with pytest.raises(InvalidRequest, match=r"needs `python3`.*pip install ipython"):
        client.sandbox("base").run_code("1")

    sandbox = client.sandbox("python", env={"PATH": "/workspace/bare/bin:/usr/local/bin:/usr/bin"})
    sh(sandbox, "uv venv -q --offline bare")
    with pytest.raises(InvalidRequest, match="bare/bin/python3 has no module IPython"):
        sandbox.run_code("1")
