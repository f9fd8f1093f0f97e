"""A host dies, or is cut off."""

import re
from contextlib import suppress

import pytest
from machines import process_state

from durable import WAIT, let_go, wait_for_state, wait_until_held
from guest import assert_counting, in_parallel
from ramet import Candidate, RametError, SandboxFailed
from stack import wait_until

CANDIDATES, AT_ONCE = 24, 14


def score_of(number):
    return number * 7 % CANDIDATES


def note(word):
    return f"echo {word} | tee -a log"


def running_candidates(client, evaluation):
    return client.list({"ramet.evaluation": evaluation.evaluation_id}, state="running")


def let_all_finish(client, evaluation):
    released = set()

    def release_new_ones():
        for sandbox in running_candidates(client, evaluation):
            with suppress(RametError):
                if sandbox.sandbox_id not in released:
                    sandbox.exec("test -p /dev/shm/gate && echo >/dev/shm/gate", check=True)
                    released.add(sandbox.sandbox_id)
        return evaluation.info().state != "running"

    wait_until(release_new_ones, "the evaluation to end", timeout=360)


def test_host_killed_and_wiped_changes_no_result(cluster, client, sandbox, background):
    victim, victim_id = cluster.machine_of(sandbox), sandbox.info().host_id
    paused = sandbox.fork()
    paused.pause()
    run = client.start_run(sandbox)
    run.step("a", note("a"))
    stepping = background(run.step, "b", f"{note('b')}; {WAIT}")
    wait_until_held(run.sandbox())
    candidates = [
        Candidate(f"c{n}", files={"n": str(n)}, command=f"echo ran {n}; {WAIT}")
        for n in range(CANDIDATES)
    ]
    evaluation = client.best_of(
        sandbox,
        candidates,
        judge="read n <n; test $((n % 3)) != 0",
        score=f"read n <n; echo $((n * 7 % {CANDIDATES}))",
        concurrency=AT_ONCE,
    )
    wait_until(lambda: len(running_candidates(client, evaluation)) == AT_ONCE, "the first ones")
    first = running_candidates(client, evaluation)
    in_parallel(wait_until_held, first)
    assert len({each.info().host_id for each in first}) == len(cluster.machines)
    assert {paused.info().host_id, run.sandbox().info().host_id} == {victim_id}

    victim.kill_and_wipe()
    victim.start()

    wait_for_state(sandbox, "failed")
    assert "its host was lost" in sandbox.info().reason
    with pytest.raises(SandboxFailed, match="its host was lost"):
        sandbox.exec("true")
    let_all_finish(client, evaluation)
    result = evaluation.result()
    passing = [n for n in range(CANDIDATES) if n % 3]
    assert {each.name: (each.status, each.score, each.stdout) for each in result.candidates} == {
        f"c{n}": (*(("passed", score_of(n)) if n % 3 else ("failed", None)), f"ran {n}\n")
        for n in range(CANDIDATES)
    }
    assert result.winner.name == f"c{max(passing, key=score_of)}"
    assert_counting(client.get(result.winner.sandbox_id))

    let_go(run.sandbox())
    assert stepping.result().stdout == "b\n"
    assert run.step("read", "cat log").stdout == "a\nb\n"
    paused.resume()
    assert_counting(paused)
    assert victim_id not in {paused.info().host_id, run.sandbox().info().host_id}
    assert cluster.hosts()[victim_id]["state"] == "lost"


def test_partition_never_leaves_two_live_copies(cluster, client, seed, background):
    run = client.start_run(seed)
    run.step("a", note("a"))
    stepping = background(run.step, "b", f"{note('b')}; {WAIT}")
    sandbox = run.sandbox()
    wait_until_held(sandbox)
    cut_off, old_id = cluster.machine_of(sandbox), sandbox.info().host_id
    old_vmm = cut_off.inside.vmm_pid(sandbox.sandbox_id)
    others = [machine.inside for machine in cluster.machines if machine is not cut_off]
    old_states = []

    def replacement_runs():
        if any(sandbox.sandbox_id in other.sandbox_ids() for other in others):
            old_states.append(process_state(old_vmm))
            info = sandbox.info()
            return info.state == "running" and info.host_id != old_id
        return False

    cut_off.partition()
    try:
        wait_until(replacement_runs, "the run to go on elsewhere")
        logged = len(cut_off.log.read_text())
        let_go(sandbox)
        assert stepping.result().stdout == "b\n"
    finally:
        cut_off.heal()

    assert set(old_states) == {"T"}
    wait_until(lambda: not cut_off.inside.vm_ids(), "the returning host to be fenced")
    cluster.wait_until_whole()
    states = {
        id: h["state"] for id, h in cluster.hosts().items() if h["address"] == cut_off.address
    }
    assert (states[old_id], list(states.values())[-1]) == ("lost", "ready")
    # It took no call and ran no guest from the lapse until it had destroyed them all.
    assert re.findall("given up|has a lease", cut_off.log.read_text()[logged:]) == [
        *("given up", "has a lease")
    ]
    assert run.step("read", "cat log").stdout == "a\nb\n"
