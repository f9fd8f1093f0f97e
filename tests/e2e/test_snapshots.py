"""A snapshot holds a sandbox's memory, processes and disk, and costs what has changed."""

import pytest

from durable import boot_id, wait_for_state
from guest import DROP_CACHES, MIB, assert_counting, digest, sh, start_counter, write_random
from ramet import FileNotFound, Ramet, SnapshotNotFound, Unauthorized


@pytest.mark.lab
def test_restore_has_processes_memory_and_unsynced_files(client):
    original = client.sandbox(env={"ROLE": "original"}, labels={"team": "a"}, idle_timeout=600)
    start_counter(original)
    in_ram = write_random(original, "/dev/shm/data", 2)
    unsynced = write_random(original, "unsynced", 2)

    snapshot = original.snapshot("ready")

    original.write_file("later", "")
    assert_counting(original)
    original.destroy()
    restored = client.restore(snapshot, 2, labels={"copy": "yes"})
    for each in restored:
        assert_counting(each)
        assert sh(each, "uname -n; echo $ROLE; ls later 2>/dev/null || :").split() == [
            each.sandbox_id,
            "original",
        ]
        sh(each, DROP_CACHES)
        assert [digest(each, path) for path in ("/dev/shm/data", "unsynced")] == [in_ram, unsynced]
    info = restored[0].info()
    assert (info.snapshot_id, info.idle_timeout) == (snapshot.snapshot_id, 600)
    assert info.labels == {"team": "a", "copy": "yes"}
    assert len({each.token for each in (original, *restored)}) == 3


def test_snapshots_are_listed_and_deleted_without_harm_to_their_restores(client, sandbox):
    written = write_random(sandbox, "data", 1)
    sh(sandbox, "sync")
    first, second = sandbox.snapshot("same"), sandbox.snapshot("same")
    restored = client.restore(first.snapshot_id)
    third = restored.snapshot()

    assert client.get_snapshot(first.snapshot_id) == first
    assert (first.sandbox_id, first.template, first.memory_mib) == (sandbox.sandbox_id, "base", 512)
    assert client.snapshots() == [first, second, third]
    assert client.snapshots(name="same") == [first, second]
    assert client.snapshots(sandbox_id=restored.sandbox_id) == [third]

    sandbox.destroy()
    for snapshot in (first, first, second, third):
        client.delete_snapshot(snapshot)
    assert client.snapshots() == []
    for call in (client.get_snapshot, client.restore, restored.rollback):
        with pytest.raises(SnapshotNotFound):
            call(first.snapshot_id)
    sh(restored, DROP_CACHES)
    assert digest(restored, "data") == written


def test_snapshot_stores_only_what_is_new(sandbox):
    data_bytes = 24 * MIB
    write_random(sandbox, "/dev/shm/data", data_bytes // MIB)
    assert sandbox.snapshot().added_bytes >= data_bytes

    sandbox.write_file("small", "change")
    assert sandbox.snapshot().added_bytes < data_bytes / 4
    assert sandbox.fork().snapshot().added_bytes < data_bytes / 4


def test_equal_blocks_are_stored_once(client, sandbox):
    data_bytes = 16 * MIB
    # The copies bypass the page cache, so only the disk has them.
    copy = "dd if=/dev/shm/seed of=data bs=1M oflag=direct,append conv=notrunc status=none"
    fill = f"for _ in $(seq {data_bytes // MIB}); do {copy}; done; sync"
    write_random(sandbox, "/dev/shm/seed", 1)
    sandbox.snapshot()
    sh(sandbox, fill)

    snapshot = sandbox.snapshot()

    assert snapshot.added_bytes < data_bytes / 2
    assert digest(client.restore(snapshot), "data") == digest(sandbox, "data")


def test_rollback_keeps_the_id_and_token_whether_running_paused_or_failed(stack, host, sandbox):
    start_counter(sandbox)
    sandbox.write_file("state", "saved")
    snapshot = sandbox.snapshot()

    def fail():
        host.kill_vmm(sandbox.sandbox_id)
        wait_for_state(sandbox, "failed")

    with Ramet(stack.url, api_key=sandbox.token) as scoped:
        own = scoped.get(sandbox.sandbox_id)
        for leave in (lambda: None, sandbox.pause, fail):
            own.write_file("state", "changed")
            leave()
            sandbox.rollback(snapshot)
            assert sh(own, "uname -n; cat state").split() == [sandbox.sandbox_id, "saved"]
            assert (own.info().state, own.info().reason) == ("running", None)
        assert_counting(own)
        for call in (own.snapshot, own.pause, own.resume, lambda: own.rollback(snapshot)):
            with pytest.raises(Unauthorized):
                call()
    assert len(host.vm_ids()) == 1


def test_disk_only_boots_afresh_with_the_files_that_were_synced(client, sandbox):
    sandbox.write_file("/dev/shm/in-ram", "")
    on_disk = write_random(sandbox, "on-disk", 1)
    sh(sandbox, "sync")

    booted = client.restore(sandbox.snapshot(), disk_only=True)

    assert digest(booted, "on-disk") == on_disk
    assert boot_id(booted) != boot_id(sandbox)
    assert sh(booted, "uname -n") == booted.sandbox_id
    with pytest.raises(FileNotFound):
        booted.read_file("/dev/shm/in-ram")
    assert digest(booted.fork(), "on-disk") == on_disk
