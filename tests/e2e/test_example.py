"""The examples and the README, run as a user would. test_crash_in_demo.py has the main one."""

import re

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


def test_readme(stack):
    [program] = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "README.md").read_text())
    printed = run_python(stack, "-c", program)
    assert printed.startswith("plus diff --git")
    assert "+def add(a, b): return a + b\n" in printed
    assert printed.endswith("42\n\n")
