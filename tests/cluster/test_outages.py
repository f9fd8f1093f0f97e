"""The bucket or api fails, and no sandbox is the worse for it."""

import signal

import pytest
from machines import process_state

from durable import WAIT, held_candidate, let_go
from guest import DROP_CACHES, assert_counting, digest, sh, write_random
from ramet import Candidate, RametError
from stack import wait_until


def test_s3_outage_fails_snapshots_cleanly_and_harms_no_sandbox(
    cluster, client, sandbox, background
):
    on_disk = write_random(sandbox, "/workspace/data", 8)
    sh(sandbox, DROP_CACHES)
    origin = sandbox.info().host_id
    saved = sandbox.snapshot().snapshot_id
    far = sandbox.fork(6)
    lazy = next(child for child in far if child.info().host_id != origin)
    for child in far:
        if child is not lazy:
            child.destroy()
    neighbour = sandbox.fork()
    before = {each.snapshot_id for each in client.snapshots()}

    with cluster.s3_outage():
        reading = background(digest, lazy, "/workspace/data")
        for attempt in [background(sandbox.snapshot), background(neighbour.pause)]:
            with pytest.raises(RametError, match="bucket"):
                attempt.result()
        assert {each.snapshot_id for each in client.snapshots()} == before
        for each in (sandbox, neighbour, sandbox.fork()):
            assert_counting(each)
        assert not reading.done()

    assert reading.result() == on_disk
    assert_counting(lazy)
    client.delete_snapshot(saved)
    assert_counting(client.restore(sandbox.snapshot().snapshot_id))


def test_run_and_evaluation_wait_out_an_s3_outage(cluster, client, seed, background):
    run = client.start_run(seed)
    run.step("a", "echo a >>log")
    evaluation = client.best_of(seed, [Candidate("only", command=WAIT)], judge="true")
    candidate = held_candidate(client, "only")
    log = cluster.machine_of(candidate).log
    logged = len(log.read_text())

    def saves_failed(sandbox):
        return log.read_text()[logged:].count(f"Cannot save sandbox {sandbox.sandbox_id}")

    with cluster.s3_outage():
        stepping = background(run.step, "b", "echo b >>log")
        let_go(candidate)
        # More than the attempts that an inexplicable failure is given.
        wait_until(lambda: min(map(saves_failed, (run.sandbox(), candidate))) > 6, "failed saves")

    assert stepping.result().exit_code == 0
    assert [step.attempts for step in run.steps()] == [1, 1]
    assert evaluation.result().winner.sandbox_id == candidate.sandbox_id


def test_guests_freeze_while_no_api_renews_and_go_on_afterwards(cluster, sandbox):
    machine, host_id = cluster.machine_of(sandbox), sandbox.info().host_id
    vmm = machine.inside.vmm_pid(sandbox.sandbox_id)

    for replica in cluster.replicas.values():
        replica.send(signal.SIGSTOP)
    try:
        wait_until(lambda: process_state(vmm) == "T", "the lease to lapse")
        machine.kill_hostd()
        machine.start()
        wait_until(machine.is_listening, "the next hostd")
        assert process_state(vmm) == "T"
    finally:
        for replica in cluster.replicas.values():
            replica.send(signal.SIGCONT)

    assert_counting(sandbox)
    assert (sandbox.info().host_id, machine.inside.vmm_pid(sandbox.sandbox_id)) == (host_id, vmm)


def test_one_replica_replays_what_another_did_before_it_died(cluster, client, sandbox):
    with cluster.client(1) as other:
        child = other.get(sandbox.sandbox_id).fork(idempotency_key="fork")
        child.exec("echo once >>log", idempotency_key="exec")
    cluster.replicas[1].kill()
    cluster.start_replica(1)

    again = sandbox.fork(idempotency_key="fork")
    again.exec("echo once >>log", idempotency_key="exec")

    assert (again.sandbox_id, again.read_file("log")) == (child.sandbox_id, b"once\n")
