"""The examples and the README, run as a user would. test_crash_in_demo.py has the main one."""

import re
import subprocess
import sys

from durable import ROOT, run_python

STATE = r"pid \d+, session \w+, 3 visits"


def test_fork_per_patch(stack, client):
    printed = run_python(stack, ROOT / "examples" / "fork_per_patch.py")
    assert "its tests: FAIL" in printed

    rows = re.findall(rf"(?m)^(\S+) +(\w+) +\d+ ms +(\d+) MiB +(\d+) MiB +{STATE}$", printed)
    assert {patch: verdict for patch, verdict, _, _ in rows} == {
        "lower-middle": "FAIL",
        "mean-if-even": "pass",
        "mean-always": "FAIL",
        "from-both-ends": "pass",
    }
    assert all(int(shared) > 0 and int(private) > 0 for _, _, shared, private in rows)
    states = re.findall(STATE, printed)
    assert states == states[:1] * 5
    assert client.list() == []


def test_checkpointed_run(stack, client):
    printed = run_python(stack, ROOT / "examples" / "checkpointed_run.py")
    assert re.findall(r"(?m)^  (\w+) +exit (\d)  (\w+)$", printed) == [
        ("fetch", "0", "ran"),
        ("build", "0", "ran"),
        ("fetch", "0", "replayed"),
        ("build", "0", "replayed"),
        ("test", "1", "ran"),
        ("tidy", "0", "ran"),
    ]
    assert "once: fetched built tested tidied\n" in printed
    assert "still has its log: expected 2.5\n" in printed
    assert (client.list(), client.snapshots()) == ([], [])


def test_temporal_harness(stack, client):
    printed = run_python(stack, ROOT / "examples" / "temporal_harness.py")
    assert re.findall(r"(?m)^(\S+) +passed$", printed) == ["from-both-ends", "mean-if-even"]
    assert "The winner is from-both-ends" in printed
    assert "+++ b/stats.py" in printed
    assert (client.list(), client.snapshots()) == ([], [])


def browse(url):
    """Keeps cookies and follows redirects, as a browser does, and stays on loopback."""
    curl = ["curl", "-qfsSL", "--cookie", "/dev/null", "--connect-to", "::127.0.0.1:", url]
    return subprocess.check_output(curl, text=True)


def test_walled_agent(stack, client, internet):
    printed, pages = "", []
    with subprocess.Popen(
        [sys.executable, "-Bu", ROOT / "examples" / "walled_agent.py", internet.one.name],
        env=stack.environment | {"PYTHONPATH": str(ROOT / "sdk-python" / "src")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as program:
        for line in program.stdout:
            printed += line
            # The example waits here for its reader.
            if preview := re.search(r"preview is (\S+)", line):
                pages.append(browse(preview[1]))
                program.stdin.close()
    assert program.returncode == 0, printed

    assert pages == ["<h1>Hello from behind the wall</h1>"]
    assert printed.count("one.test: HTTP 200\n") == 2
    from_parent, from_fork = (each.headers["Authorization"] for each in internet.one.requests)
    assert re.fullmatch(r"Bearer made-up-\w{32}", from_parent)
    assert from_fork == from_parent
    assert re.search(r"its API_KEY is \S+", printed)
    assert "made-up" not in printed
    assert "elsewhere.test: curl: (6) Could not resolve host" in printed
    assert "denied elsewhere.test (dns, not_allowed)\n" in printed
    seconds = re.findall(r"(?m)^  sb\w+ ([\d.]+) vCPU-seconds$", printed)
    assert [float(each) > 0 for each in seconds] == [True, True]
    assert client.list() == []


def test_live_preview(stack, client):
    pages = []
    with subprocess.Popen(
        [sys.executable, "-Bu", ROOT / "examples" / "live_preview.py"],
        env=stack.environment | {"PYTHONPATH": str(ROOT / "sdk-python" / "src")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as program:
        for line in program.stdout:
            if preview := re.match(r"  (\w+): (http\S+)", line):
                pages.append(f"{preview[1]} {browse(preview[2])}")
            elif "press Enter" in line:
                print(file=program.stdin, flush=True)
    assert program.returncode == 0
    assert pages == [
        "original <h1>First draft</h1>",
        "original <h1>Second draft</h1>",
        "fork <h1>Another idea</h1>",
    ]
    assert client.list() == []


def test_readme(stack):
    [program] = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "README.md").read_text())
    printed = run_python(stack, "-c", program)
    assert printed.startswith("plus diff --git")
    assert "+def add(a, b): return a + b\n" in printed
    assert printed.endswith("42\n\n")


def test_branch_per_fork(stack, client):
    printed = run_python(stack, ROOT / "examples" / "branch_per_fork.py")
    assert printed.split()[:6] == ["add", "passed", "use-expr", "passed", "multiply", "failed"]
    assert re.search(r"Merge branch 'add'.*\n.*\n\| \* Fix the adder: add\n", printed)
    assert printed.endswith("40 + 2 = 42\n")
    assert (client.list(), client.snapshots()) == ([], [])


def test_eval_rollouts(stack, client):
    printed = run_python(stack, ROOT / "examples" / "eval_rollouts.py")
    positions, lucks = zip(*re.findall(r"at (\d+), luck (\d+)", printed), strict=True)
    assert (positions, len(set(lucks))) == (("10", "12", "12", "5", "19"), 5)
    assert client.list() == []


def test_untrusted_code(stack, client):
    printed = run_python(stack, ROOT / "examples" / "untrusted_code.py")
    *lines, leaky, last = (" ".join(line.split()) for line in printed.splitlines())
    assert lines == [
        "honest exit 0, '42'",
        "vandal exit 0, 'gone'",
        "endless out of time",
        "greedy out of memory",
    ]
    assert re.fullmatch(r"leaky exit 6, .*, denied example\.test", leaky)
    assert last == "The original still has [b'3', b'42', b'7']"
    assert client.list() == []


def test_half_filled_form(stack, client):
    printed = run_python(stack, ROOT / "examples" / "half_filled_form.py")
    sessions, forms = zip(
        *re.findall(r"session=(\w+) \{'item': 'fern'(.*)\}", printed), strict=True
    )
    assert len(set(sessions)) == 1
    assert forms == ("", ", 'shipping': 'post'", ", 'shipping': 'courier'", ", 'gift': 'yes'")
    assert client.list() == []


def test_code_interpreter(stack, client):
    printed = run_python(stack, ROOT / "examples" / "code_interpreter.py")
    cells = dict(cell.strip().split("\n", 1) for cell in re.split(r"(?m)^--- ", printed)[1:])
    assert cells["A value"] == "3 months loaded\ntext/plain: 135"
    table, chart = cells["A table and a chart"].splitlines()
    assert table.startswith("text/html: <table><tr><td>March<td>40")
    assert re.fullmatch(r"image/svg\+xml: <svg.*h65.*</svg>", chart)
    assert re.fullmatch(r"(?s)Traceback.*line 1.*KeyError: 'June'", cells["A mistake"])
    assert cells["An endless loop"] == "Out of time."
    assert (cells["A fork"], cells["The original"]) == ("text/plain: 70", "text/plain: 135")
    assert client.list() == []


def test_self_fork(stack, client):
    printed = run_python(stack, ROOT / "examples" / "self_fork.py")
    original, copy = re.findall(r"(sb\w+) chose to (\w+) it\n  plan.txt: (.*)", printed)
    assert original[1:] == ("patch", "read the task, patch it")
    assert copy[1:] == ("rewrite", "read the task, rewrite it")
    assert client.get(copy[0]).info().parent_id == original[0]
    assert client.list() == []


def test_debug_failed_test(stack, client):
    printed = run_python(stack, ROOT / "examples" / "debug_failed_test.py")
    values, last = re.search(r"= median\((\[.*, (\d+)\])\)", printed).groups()
    assert printed.endswith(
        f"With one value fewer: ({last}, True)\nAs it failed: ({values}, False)\n"
    )
    assert (client.list(), client.snapshots()) == ([], [])
