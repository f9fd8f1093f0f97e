"""Idle timeout, lifetime and auto-resume.

That a timer has not fired is shown by a later one, on another sandbox, that has.
"""

import pytest

from durable import WAIT, let_go, wait_for_state, wait_until_held
from guest import in_parallel, sh
from ramet import SandboxPaused
from stack import TIME_SCALE


def test_idle_sandbox_pauses_but_not_while_a_command_runs(client, background):
    busy = client.sandbox(idle_timeout=0)
    running = background(busy.exec, f"{WAIT}; echo done")
    wait_until_held(busy)
    busy.update(idle_timeout=1)

    idle = client.sandbox(idle_timeout=2)
    wait_for_state(idle, "paused")

    assert (busy.info().state, busy.info().idle_timeout) == ("running", 1)
    with pytest.raises(SandboxPaused):
        idle.exec("true")
    let_go(busy)
    assert running.result().stdout == "done\n"
    wait_for_state(busy, "paused")


def test_auto_resume_wakes_it_once_for_any_number_of_calls(client, host):
    sandbox = client.sandbox(auto_resume=True)
    sandbox.write_file("/dev/shm/file", "kept")
    sandbox.pause()
    assert sandbox.info().state == "paused"

    assert in_parallel(lambda _: sh(sandbox, "cat /dev/shm/file"), range(4)) == ["kept"] * 4
    assert len(host.vm_ids()) == 1

    sandbox.update(idle_timeout=1)
    wait_for_state(sandbox, "paused")
    assert sandbox.read_file("/dev/shm/file") == b"kept"


def test_lifetime_counts_only_while_it_runs(client):
    lifetime = 8 * TIME_SCALE
    paused = client.sandbox(max_lifetime=lifetime)
    paused.pause()
    running, immortal = paused.fork(), paused.fork(max_lifetime=0)
    assert running.info().max_lifetime == lifetime

    wait_for_state(running, "destroyed")

    assert [each.info().state for each in (paused, immortal)] == ["paused", "running"]
    paused.resume()
    wait_for_state(paused, "destroyed")
    assert immortal.info().state == "running"


def test_update_replaces_only_what_it_is_given(client):
    sandbox = client.sandbox(labels={"old": "1"})
    assert sandbox.info().idle_timeout == 900
    sandbox.update({"new": "2"})
    sandbox.update(idle_timeout=60)
    assert (sandbox.info().labels, sandbox.info().idle_timeout) == ({"new": "2"}, 60)
    assert client.list({"old": "1"}) == []
