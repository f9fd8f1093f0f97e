"""One stack, in a network namespace with no route out, serves the whole session."""

import os
import subprocess

import pytest

from stack import running_stack


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and (stack := (item.funcargs or {}).get("stack")):
        report.sections.append(("server logs", stack.log_tails()))
    return report


@pytest.fixture(scope="session")
def stack():
    with running_stack({"RAMET_MEMORY_BUDGET_MIB": "8192", "RAMET_VMM": "qemu"}) as stack:
        for family in ("-4", "-6"):
            assert subprocess.check_output(["ip", family, "route", "show", "default"]) == b""
        # The first one builds the template, which can outlast a client's patience.
        with stack.client() as client:
            client.sandbox(template="python").destroy()
        yield stack


@pytest.fixture(scope="session")
def variables(stack):
    """The three that a user would export."""
    command = [os.environ["RAMET_SERVER"], "env", "--e2b"]
    printed = subprocess.check_output(command, env=stack.environment, text=True)
    return dict(line.removeprefix("export ").split("=") for line in printed.splitlines())
