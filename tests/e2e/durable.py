"""What the tests of snapshots, evaluations and runs share."""

import os
import subprocess
import sys
from pathlib import Path

from guest import sh, wait_for_file
from stack import wait_until

ROOT = Path(__file__).resolve().parents[2]

# A command that stays in progress until `let_go`. The pipe is in RAM, so a recovery loses it.
WAIT = "mkfifo /dev/shm/gate; read _ </dev/shm/gate"


def wait_until_held(sandbox):
    wait_for_file(sandbox, "/dev/shm/gate")


def let_go(sandbox):
    wait_until_held(sandbox)
    sh(sandbox, "echo >/dev/shm/gate")


def wait_for_state(subject, state):
    """For a sandbox, an evaluation or a run. Reading the state is not activity."""
    wait_until(lambda: subject.info().state == state, f"{subject} to be {state}")


def boot_id(sandbox):
    return sh(sandbox, "read id </proc/sys/kernel/random/boot_id; echo $id")


def held_candidate(client, name, other_than=None):
    """The sandbox of a candidate whose command has reached WAIT."""

    def find():
        found = client.list({"ramet.candidate": name}, state="running")
        return [each for each in found if each.sandbox_id != other_than]

    [sandbox] = wait_until(find, f"a sandbox of the candidate {name}")
    wait_until_held(sandbox)
    return sandbox


def statuses(result):
    return {candidate.name: candidate.status for candidate in result.candidates}


def live_ids(client):
    return {sandbox.sandbox_id for sandbox in client.list()}


def temporal_workflow(stack, *arguments):
    """Runs `temporal workflow ...` against the stack's own server."""
    command = ["temporal", "workflow", *arguments, "--address", stack.temporal_address]
    # The caller's own Temporal settings are for some other server.
    environment = {"PATH": os.environ["PATH"], "HOME": str(stack.home)}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def run_python(stack, *arguments):
    """Runs a program as a user would, who finds the server through RAMET_HOME."""
    program = subprocess.run(
        [sys.executable, "-B", *arguments],
        env=stack.environment | {"PYTHONPATH": str(ROOT / "sdk-python" / "src")},
        capture_output=True,
        text=True,
        check=False,
    )
    print(program.stdout)
    assert program.returncode == 0, program.stderr
    return program.stdout
