"""Ten callers with one key have one effect."""

import threading
import uuid

import pytest

from guest import in_parallel, sh
from ramet import Candidate, Conflict, SnapshotNotFound


@pytest.fixture
def key():
    return str(uuid.uuid4())


def ten_at_once(call):
    together = threading.Barrier(10, timeout=60)

    def wait_and_call(_):
        together.wait()
        return call()

    return in_parallel(wait_and_call, range(10))


def test_create(client, host, key):
    made = {each.sandbox_id for each in ten_at_once(lambda: client.sandbox(idempotency_key=key))}
    assert len(made) == 1
    assert made == host.vm_ids() == {each.sandbox_id for each in client.list()}
    with pytest.raises(Conflict):
        client.sandbox(name="other", idempotency_key=key)


def test_fork(sandbox, host, key):
    def fork():
        return tuple(each.sandbox_id for each in sandbox.fork(2, idempotency_key=key))

    (children,) = set(ten_at_once(fork))
    assert host.vm_ids() == {sandbox.sandbox_id, *children}
    with pytest.raises(Conflict):
        sandbox.fork(3, idempotency_key=key)
    sandbox.destroy()
    assert fork() == children


def test_exec(sandbox, key):
    results = ten_at_once(lambda: sh(sandbox, "echo $$ | tee -a runs", idempotency_key=key))
    assert results == [sh(sandbox, "cat runs")] * 10


def test_destroy(sandbox, host, key):
    ten_at_once(lambda: sandbox.destroy(idempotency_key=key))
    assert (sandbox.info().state, host.vm_ids()) == ("destroyed", set())


def test_snapshot_restore_and_delete(client, host, sandbox, key):
    def restore(count=2):
        restored = client.restore(snapshot, count, idempotency_key=f"restore {key}")
        return tuple(each.sandbox_id for each in restored)

    (snapshot,) = set(ten_at_once(lambda: sandbox.snapshot("one", idempotency_key=key)))
    assert client.snapshots() == [snapshot] == [sandbox.snapshot("one", idempotency_key=key)]
    with pytest.raises(Conflict):
        sandbox.snapshot("other", idempotency_key=key)

    (restored,) = set(ten_at_once(restore))
    assert host.vm_ids() == {sandbox.sandbox_id, *restored}
    with pytest.raises(Conflict):
        restore(3)

    other = sandbox.snapshot()
    ten_at_once(lambda: client.delete_snapshot(snapshot, idempotency_key=f"delete {key}"))
    with pytest.raises(Conflict):
        client.delete_snapshot(other, idempotency_key=f"delete {key}")
    with pytest.raises(SnapshotNotFound):
        client.get_snapshot(snapshot)
    assert (restore(), client.snapshots()) == (restored, [other])


def test_pause_and_resume(sandbox, host, key):
    ten_at_once(lambda: sandbox.pause(idempotency_key=key))
    ten_at_once(lambda: sandbox.resume(idempotency_key=f"resume {key}"))
    assert len(host.vm_ids()) == 1

    sandbox.pause(idempotency_key=key)
    assert sandbox.info().state == "running"
    sandbox.pause()
    sandbox.resume(idempotency_key=f"resume {key}")
    assert sandbox.info().state == "paused"
    with pytest.raises(Conflict):
        sandbox.resume(capacity_timeout=5, idempotency_key=f"resume {key}")


def test_rollback(sandbox, host, key):
    first, second = sandbox.snapshot(), sandbox.snapshot()
    ten_at_once(lambda: sandbox.rollback(first, idempotency_key=key))
    assert len(host.vm_ids()) == 1

    sandbox.write_file("later", "kept")
    sandbox.rollback(first, idempotency_key=key)
    with pytest.raises(Conflict):
        sandbox.rollback(second, idempotency_key=key)
    assert sandbox.read_file("later") == b"kept"


def test_update(sandbox, key):
    ten_at_once(lambda: sandbox.update({"turn": "first"}, idempotency_key=key))
    sandbox.update({"turn": "second"})
    sandbox.update({"turn": "first"}, idempotency_key=key)
    with pytest.raises(Conflict):
        sandbox.update({"turn": "third"}, idempotency_key=key)
    assert sandbox.info().labels == {"turn": "second"}


def test_best_of(client, sandbox, key):
    def best_of(judge="true"):
        candidates = [Candidate("only", files={"large": "x" * 100_000})]
        return client.best_of(sandbox, candidates, judge, idempotency_key=key).evaluation_id

    (evaluation_id,) = set(ten_at_once(best_of))
    assert client.evaluation(evaluation_id).result().winner.attempts == 1
    sandbox.destroy()
    assert [best_of()] == [each.evaluation_id for each in client.evaluations()] == [evaluation_id]
    with pytest.raises(Conflict):
        best_of("false")


def test_run_and_step(client, host, key):
    (run_id,) = set(ten_at_once(lambda: client.start_run(idempotency_key=key).run_id))
    assert len(host.vm_ids()) == 1
    run = client.run(run_id)

    results = ten_at_once(lambda: run.step("one", "echo $$ | tee -a runs").stdout)
    assert results == [run.sandbox().read_file("runs").decode()] * 10

    assert len(set(ten_at_once(run.finish))) == 1
    assert client.start_run(idempotency_key=key).run_id == run_id
    with pytest.raises(Conflict):
        client.start_run(checkpoint_every=2, idempotency_key=key)


def test_one_name_under_ten_keys_goes_to_one(client):
    def create():
        try:
            return client.sandbox(name="contested").sandbox_id
        except Conflict:
            return None

    assert list(filter(None, ten_at_once(create))) == [client.get("contested").sandbox_id]
