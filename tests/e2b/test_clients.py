"""Runs each client's suite in its own environment, with nothing but the three variables."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from stack import TIME_SCALE

HERE = Path(__file__).parent
CLIENTS = HERE.parents[1] / ".tools" / "e2b"
PYTEST = ["-m", "pytest", HERE / "python"]
SUITES = {
    "python-current": [CLIENTS / "current/bin/python", *PYTEST],
    # Those two are slow under emulation, and send what the current release sends.
    "python-before-2.51": [
        CLIENTS / "before-2.51/bin/python",
        *PYTEST,
        *("-k", "not test_contexts and not test_a_fork_has_the_variables"),
    ],
    "node": [CLIENTS / "node", "--test", HERE / "node" / "client.test.js"],
}


@pytest.fixture(scope="module")
def suites(request, variables, tmp_path_factory):
    """The selected ones run side by side, which a guest's one vCPU leaves room for."""
    environment = {
        **variables,
        "PATH": os.environ["PATH"],
        "PYTHONDONTWRITEBYTECODE": "1",
        "RAMET_TEST_TIME_SCALE": str(TIME_SCALE),
    }
    selected = {item.name for item in request.session.items}
    logs, running = tmp_path_factory.mktemp("clients"), {}
    for name, command in SUITES.items():
        if f"test_a_client[{name}]" in selected:
            with (logs / name).open("w") as log:
                process = subprocess.Popen(
                    command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
                )
            running[name] = process, logs / name
    yield running
    for process, _ in running.values():
        process.kill()
        process.wait()


def test_the_variables(stack, variables):
    assert variables.keys() == {"E2B_API_URL", "E2B_SANDBOX_URL", "E2B_API_KEY"}
    assert variables["E2B_API_URL"] == variables["E2B_SANDBOX_URL"] == f"{stack.url}/e2b"
    assert re.fullmatch("e2b_[0-9a-f]+", variables["E2B_API_KEY"])


@pytest.mark.parametrize("name", SUITES)
def test_a_client(stack, suites, name):
    process, log = suites[name]
    try:
        assert process.wait() == 0
    finally:
        print(log.read_text())
