"""The main example, with the option that kills hostd in the middle of an evaluation."""

import re

from durable import ROOT, run_python


def test_best_of_n_has_the_same_result_when_hostd_is_killed(stack, client):
    hostd = stack.pid("hostd")

    printed = run_python(stack, ROOT / "examples" / "best_of_n.py", "--kill-hostd")

    assert re.search(rf"kill -9 {hostd} \(hostd\), with [1-3] candidates to go", printed)
    assert stack.pid("hostd") != hostd
    ranking = [
        ("from-both-ends", "passed"),
        ("mean-if-even", "passed"),
        ("lower-middle", "failed"),
        ("mean-always", "failed"),
    ]
    # Each was tried once: the kill cost no VM.
    assert re.findall(r"(?m)^  [1-4] +(\S+) +(\w+) +\S+ +1   \d ", printed) == ranking * 2
    assert printed.count("+    return (ordered[middle] + ordered[-middle - 1]) / 2") == 2
    assert printed.count("median([4, 1, 3, 2]) is 2.5") == 2
    assert "The result is the same" in printed
    assert (client.list(), client.snapshots()) == ([], [])
