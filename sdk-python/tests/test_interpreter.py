"""`run_code`, with the guest's programs run on this machine. tests/e2e has it on real VMs."""

import base64
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from fakes import KEY, URL, FakeServer, created, ran
from ramet import InvalidRequest, Ramet, RametError, _code_calls

KIB = 1024


class Guest:
    """Answers exec as a guest would, with this interpreter for its `python3`."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.python = sys.executable
        self.env = {"PATH": os.defpath, "HOME": str(workspace), "LANG": "C.UTF-8"}

    def __call__(self, request):
        body = json.loads(request.content)
        # Not a pipe, which the supervisor would hold open.
        with tempfile.TemporaryFile() as stderr:
            relay = subprocess.run(
                [self.python, *body["command"][1:]],
                input=base64.b64decode(body["stdin_base64"]),
                stdout=subprocess.PIPE,
                stderr=stderr,
                cwd=self.workspace,
                env=self.env,
                check=False,
            )
            stderr.seek(0)
            return ran(relay.stdout, stderr.read(), exit_code=relay.returncode)

    def wait_for(self, name):
        wait_until((self.workspace / name).exists)

    def end_processes(self):
        """Those that this guest started have its folder, which is unique, as their home."""
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if b"HOME=%s\0" % bytes(self.workspace) in (process / "environ").read_bytes():
                    os.kill(int(process.name), signal.SIGKILL)


def wait_until(condition):
    while not condition():
        time.sleep(0.01)


@pytest.fixture
def guest(tmp_path, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("The guest's programs need Linux.")
    monkeypatch.setattr(_code_calls, "ADDRESS", f"ramet-test-{uuid.uuid4()}")
    guest = Guest(tmp_path)
    yield guest
    guest.end_processes()


@pytest.fixture
def local(guest):
    """A sandbox whose commands go to `guest`."""
    server = FakeServer()
    server.answer(created())
    server.otherwise = guest
    with Ramet(URL, api_key=KEY, transport=server.transport) as client:
        yield client.sandbox()


@pytest.fixture
def background():
    pool = ThreadPoolExecutor(4)
    yield pool.submit
    pool.shutdown(wait=False)


def test_a_cell_has_a_value_output_and_the_variables_of_earlier_cells(local, guest):
    # Neither may stand in for the standard module while the kernel starts.
    for name in ("token", "asyncio"):
        (guest.workspace / f"{name}.py").write_text("raise RuntimeError")
    (guest.workspace / "mine.py").write_text("N = 40")
    first = local.run_code("import os, sys\nfrom mine import N\nprint('é', end='')")
    assert (first.text, first.stdout, first.results, first.error) == (None, "é", [], None)

    second = local.run_code("print(1)\n!echo {N}; echo no >&2\nos.write(1, b'\\xff')\nN + 2")
    assert (second.text, second.stdout, second.stderr) == ("42", "1\n40\n\ufffd", "no\n")
    assert [each.text for each in second.results] == ["42"]
    assert (second.timed_out, second.truncated) == (False, False)
    assert local.run_code("N;").text is None
    assert local.run_code("import asyncio\r\nawait asyncio.sleep(0, N)").text == "40"
    assert local.run_code("%who_ls int").text == "['N']"
    assert "Return the number" in local.run_code("len?").results[0].text


def test_tables_and_figures_come_in_order(local):
    result = local.run_code("""
        import matplotlib.pyplot as plt
        class Table:
            def _repr_html_(self): return "<table></table>"
            def _repr_json_(self): return {"rows": [1]}
        plt.plot([1, 2]); plt.show()
        display(Table())
        plt.bar([1], [2])
        7""")
    assert result.error is None
    shown, table, value, left_open = result.results
    assert [each.png[:4] for each in (shown, left_open)] == [b"\x89PNG"] * 2
    assert (table.html, table.png) == ("<table></table>", None)
    assert table.data["application/json"] == {"rows": [1]}
    assert value.text == result.text == "7"


def test_errors_are_results_and_keep_the_variables(local):
    result = local.run_code("def half(n):\n    return n / 0\nprint('before')\nhalf(1)")
    assert (result.error.name, result.error.value) == ("ZeroDivisionError", "division by zero")
    assert "line 2" in result.error.traceback
    assert "return n / 0" in result.error.traceback
    assert "\x1b" not in result.error.traceback
    assert (result.stdout, result.stderr) == ("before\n", "")
    for code, name in {
        "1 +": "SyntaxError",
        "if 1:\n    1\n  2": "IndentationError",
        "%nothing": "UsageError",
        "input()": "EOFError",
        "raise SystemExit(3)": "SystemExit",
        "exit()": "SystemExit",
    }.items():
        assert local.run_code(code).error.name == name
    assert local.run_code("half.__name__").text == "'half'"


@pytest.mark.parametrize(
    "wait", ["while True: pass", "!sleep 1000", "await asyncio.Event().wait()"]
)
def test_a_timeout_interrupts_and_keeps_the_variables(local, wait):
    local.run_code("import asyncio; n = 1")
    result = local.run_code(f"print('so far')\n{wait}\nn = 2", timeout=1)
    assert (result.error.name, result.timed_out) == ("KeyboardInterrupt", True)
    assert result.stdout == "so far\n"
    assert local.run_code("await asyncio.sleep(0); n, len(asyncio.all_tasks())").text == "(1, 1)"


def test_an_interrupt_stops_only_the_running_cell(local, guest, background):
    assert local.interrupt_code() is False
    running = background(local.run_code, "n = 1; open('began', 'w')\nwhile True: pass")
    guest.wait_for("began")
    queued = background(local.run_code, "n + 1")
    assert local.interrupt_code() is True
    assert (running.result().error.name, running.result().timed_out) == ("KeyboardInterrupt", False)
    assert (queued.result().text, queued.result().error) == ("2", None)


def test_an_interrupt_while_the_kernel_starts_is_not_lost(local, background):
    running = background(local.run_code, "while True: pass")
    wait_until(local.interrupt_code)
    assert running.result().error.name == "KeyboardInterrupt"


def test_code_that_ignores_an_interrupt_is_killed(local, monkeypatch):
    monkeypatch.setattr(_code_calls, "GRACE_SECONDS", 0.1)
    local.run_code("import signal")
    deaf = "signal.signal(signal.SIGINT, signal.SIG_IGN)\nwhile True: pass"
    result = local.run_code(deaf, timeout=1)
    assert (result.error.name, result.timed_out) == ("KernelDied", True)
    assert "had not stopped" in result.error.value
    assert local.run_code("signal").error.name == "NameError"


def test_a_death_is_reported_once_with_the_output_so_far(local, guest):
    result = local.run_code("import os; print('last words'); os._exit(3)")
    assert (result.error.name, result.stdout) == ("KernelDied", "last words\n")
    assert "exited with 3. Its variables" in result.error.value

    pid = int(local.run_code("import os; os.getpid()").text)
    os.kill(pid, signal.SIGTERM)
    wait_until(lambda: not Path(f"/proc/{pid}").exists())
    assert "143. This code was not run" in local.run_code("open('ran', 'w')").error.value
    assert local.run_code("import os; os.path.exists('ran')").text == "False"

    both = "os.kill(os.getppid(), 9); os._exit(0)"
    assert local.run_code(both).error.name == "KernelDied"
    assert local.run_code("1").text == "1"


def test_a_new_kernel_starts_in_a_workspace_that_was_replaced(local, guest):
    local.run_code("1")
    shutil.rmtree(guest.workspace)
    guest.workspace.mkdir()
    assert local.run_code("import os; os._exit(1)").error.name == "KernelDied"
    assert local.run_code("import os; os.getcwd()").text == repr(str(guest.workspace))


def test_killing_a_call_interrupts_its_cell(local, guest, background):
    local.run_code("kept = 1")
    running = background(local.run_code, "open('begun', 'w').close()\nwhile True: pass")
    guest.wait_for("begun")
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if _code_calls.ADDRESS.encode() in (process / "cmdline").read_bytes():
                os.kill(int(process.name), signal.SIGKILL)
    running.exception()
    assert local.run_code("kept").text == "1"


def test_first_calls_at_once_share_one_kernel(local, background):
    calls = [background(local.run_code, "n = globals().get('n', 0) + 1; n") for _ in range(4)]
    assert sorted(call.result().text for call in calls) == ["1", "2", "3", "4"]


def test_a_background_job_neither_blocks_nor_loses_its_output(local, guest):
    local.run_code("!(until [ -e go ]; do sleep 0.01; done; seq 100000; touch ended) &")
    (guest.workspace / "go").touch()
    guest.wait_for("ended")
    assert local.run_code("").stdout.split() == [str(n + 1) for n in range(100_000)]


def test_a_child_of_the_kernel_does_not_answer(local):
    assert local.run_code("import os\nos.wait()[1] if os.fork() else 'child'").text == "0"
    assert local.run_code("1").text == "1"


def test_changes_of_the_sandboxs_variables_reach_the_kernel(local, guest):
    guest.env |= {"OWN": "old", "CHANGED": "old", "GONE": "old"}
    local.run_code("import os; os.environ['OWN'] = 'mine'")
    guest.env["CHANGED"] = "new"
    del guest.env["GONE"]
    seen = local.run_code("[os.getenv(name) for name in ('OWN', 'CHANGED', 'GONE')]")
    assert seen.text == "['mine', 'new', None]"


def test_everything_has_a_limit(local):
    printed = local.run_code("print('a' + 'b' * 30_000_000 + 'c', end='')")
    assert (printed.stdout, printed.truncated) == ("a" + "b" * (1024 * KIB - 2) + "c", True)
    value = local.run_code("'a' * 200_000")
    assert (len(value.text), value.truncated) == (100_000, True)
    raised = local.run_code("raise ValueError('a' * 200_000)")
    assert (len(raised.error.value), len(raised.error.traceback)) == (100_000, 100_000)
    shown = local.run_code("for _ in 'abc': display({'image/png': bytes(3_000_000)}, raw=True)\n1")
    assert [len(each.png or each.text) for each in shown.results] == [3_000_000, 3_000_000, 1]
    assert shown.truncated
    assert local.run_code("1 #".ljust(1_000_000, "x")).text == "1"
    with pytest.raises(InvalidRequest, match="1,000,000"):
        local.run_code("#" * 1_000_001)


def test_a_python_without_ipython_is_refused_with_the_cure(local, guest):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", guest.workspace], check=True)
    guest.python = guest.workspace / "bin" / "python"
    with pytest.raises(InvalidRequest, match=r"pip install ipython.*has no module IPython"):
        local.run_code("1")


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (ran(b"[]"), "malformed"),
        (ran(b"{", truncated=True), "has run"),
        (ran(stderr=b"SyntaxError", exit_code=1), "3.8 or later, failed: SyntaxError"),
    ],
)
def test_a_bad_answer_is_an_error(sandbox, server, answer, message):
    server.answer(answer)
    with pytest.raises(RametError, match=message):
        sandbox.run_code("1")


@pytest.mark.parametrize(("code", "timeout"), [(b"1", None), ("1", 0), ("1", -1), ("1", "1")])
def test_bad_arguments_are_not_sent(sandbox, code, timeout):
    with pytest.raises(InvalidRequest):
        sandbox.run_code(code, timeout=timeout)
