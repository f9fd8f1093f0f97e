"""Usage and quotas on real VMs, and through a kill -9 of api."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import datetime, timezone

import pytest

from guest import sh, write_random
from ramet import QuotaExceeded
from stack import TIME_SCALE, wait_until

MIB = 1 << 20


def now():
    return datetime.now(timezone.utc)


@contextmanager
def quota(stack, **limits):
    with stack.operator() as operator:
        operator.put("/v1/admin/tenants/default/quota", json=limits).raise_for_status()
        try:
            yield
        finally:
            operator.put("/v1/admin/tenants/default/quota", json={}).raise_for_status()


def usage_of(client, sandbox, **window):
    return client.usage(sandbox_id=sandbox.sandbox_id, **window).total


def recorded_changes(stack, sandbox_id):
    """When the catalog made the sandbox running, and when it admitted its destroy."""
    query = """
        SELECT s.running_since_millis, o.created_at_millis FROM sandboxes s
        JOIN operations o ON o.target_id = s.sandbox_id AND o.kind = 'destroy'
        WHERE s.sandbox_id = ?
    """
    address = f"file:{stack.home}/data/catalog.db?mode=ro"
    with closing(sqlite3.connect(address, uri=True)) as catalog:
        return catalog.execute(query, [sandbox_id]).fetchone()


def test_a_pause_stops_compute_and_stored_bytes_follow_what_is_needed(client, sandbox):
    def stored():
        return usage_of(client, sandbox).stored_bytes

    write_random(sandbox, "data", 8)
    sh(sandbox, "sync")
    wait_until(lambda: stored() >= 8 * MIB, "the disk's writes to count")
    assert stored() < 16 * MIB, "The template is not the tenant's."

    client.delete_snapshot(sandbox.snapshot())
    sandbox.pause()
    paused = usage_of(client, sandbox)
    # Until they are measured, new snapshots count for the quota alone.
    wait_until(
        lambda: client.quota().used.stored_bytes == client.usage().total.stored_bytes,
        "the pause to be measured",
    )
    later = usage_of(client, sandbox)
    assert later.stored_bytes >= 8 * MIB, "The pause needs what the deleted snapshot stored."
    assert later.stored_gib_seconds > paused.stored_gib_seconds
    assert later.vcpu_seconds == paused.vcpu_seconds > 0
    assert later.memory_gib_seconds == paused.memory_gib_seconds == later.vcpu_seconds / 2

    sandbox.destroy()
    wait_until(lambda: stored() == 0, "the destroy to be measured")
    assert usage_of(client, sandbox).vcpu_seconds == paused.vcpu_seconds


def test_a_quota_holds_under_concurrent_forks(stack, host, client, sandbox):
    with quota(stack, sandboxes=4), ThreadPoolExecutor(8) as pool:
        failures = [fork.exception() for fork in [pool.submit(sandbox.fork) for _ in range(8)]]

        assert failures.count(None) == 3
        assert all(isinstance(each, QuotaExceeded) for each in failures if each)
        assert client.quota().used.sandboxes == len(host.vm_ids()) == 4


def test_usage_across_a_kill_of_api_is_the_time_that_the_sandbox_ran(stack, client):
    sandbox = client.sandbox()
    created = now()
    stack.wait_for_restart("api", stack.kill("api"))
    stopping = now()
    sandbox.destroy()

    across = usage_of(client, sandbox, start=created, end=stopping)
    assert across.vcpu_seconds == pytest.approx((stopping - created).total_seconds(), abs=0.002)
    # The meter reads the clock in the same two transactions, at most a moment apart.
    started_millis, ended_millis = recorded_changes(stack, sandbox.sandbox_id)
    assert usage_of(client, sandbox).vcpu_seconds == pytest.approx(
        (ended_millis - started_millis) / 1000, abs=0.5 * TIME_SCALE
    )
