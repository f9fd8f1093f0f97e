"""The example and the README, run as a user would: they find the server through RAMET_HOME."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STATE = r"pid \d+, session \w+, 3 visits"


def run_python(stack, *arguments):
    program = subprocess.run(
        [sys.executable, *arguments],
        env=stack.environment | {"PYTHONPATH": str(ROOT / "sdk-python" / "src")},
        capture_output=True,
        text=True,
        check=False,
    )
    print(program.stdout)
    assert program.returncode == 0, program.stderr
    return program


def test_fork_per_patch(stack, client):
    example = run_python(stack, ROOT / "examples" / "fork_per_patch.py")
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


def test_readme(stack):
    [program] = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "README.md").read_text())
    printed = run_python(stack, "-c", program).stdout
    assert len(set(re.findall(r"(?m)^sb[a-z2-7]{20}$", printed))) == 3
