"""examples/fork_per_patch.py, run as a user would: it finds the server through RAMET_HOME."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STATE = r"pid \d+, session \w+, 3 visits"


def test_fork_per_patch(stack, client):
    example = subprocess.run(
        [sys.executable, ROOT / "examples" / "fork_per_patch.py"],
        env=stack.environment | {"PYTHONPATH": str(ROOT / "sdk-python" / "src")},
        capture_output=True,
        text=True,
        check=False,
    )
    print(example.stdout)
    assert example.returncode == 0, example.stderr
    assert "its tests: FAIL" in example.stdout

    rows = re.findall(rf"(?m)^(\S+) +(\w+) +\d+ ms +(\d+) MiB +(\d+) MiB +{STATE}$", example.stdout)
    assert {patch: verdict for patch, verdict, _, _ in rows} == {
        "lower-middle": "FAIL",
        "mean-if-even": "pass",
        "mean-always": "FAIL",
        "from-both-ends": "pass",
    }
    assert all(int(shared) > 0 and int(private) > 0 for _, _, shared, private in rows)
    states = re.findall(STATE, example.stdout)
    assert states == states[:1] * 5
    assert client.list() == []
