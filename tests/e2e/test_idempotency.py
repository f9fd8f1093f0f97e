"""Ten callers with one key have one effect."""

import threading
import uuid

import pytest

from guest import in_parallel, sh
from ramet import Conflict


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


def test_one_name_under_ten_keys_goes_to_one(client):
    def create():
        try:
            return client.sandbox(name="contested").sandbox_id
        except Conflict:
            return None

    assert list(filter(None, ten_at_once(create))) == [client.get("contested").sandbox_id]
