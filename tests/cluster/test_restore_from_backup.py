"""A dump of the catalog, the bucket and the keys are all that a cluster needs to come back."""

import subprocess

from durable import wait_for_state
from guest import assert_counting


def postgres(program, *arguments):
    subprocess.run([program, *arguments], check=True)


def test_paused_sandbox_resumes_from_a_dump_on_blank_hosts(cluster, client, sandbox):
    paused = sandbox.fork()
    paused.pause()
    live_url = cluster.catalog_url.removeprefix("jdbc:")
    restored_url = live_url.replace("/ramet?", "/restored?")
    dump = cluster.folder / "catalog.dump"
    postgres("pg_dump", "--format=custom", "--file", dump, live_url)
    cluster.kill_replicas()
    for machine in cluster.machines:
        machine.kill_and_wipe()
        machine.start()

    postgres("psql", "--command", "CREATE DATABASE restored", live_url)
    postgres("pg_restore", "--exit-on-error", "--dbname", restored_url, dump)
    cluster.catalog_url = f"jdbc:{restored_url}"
    cluster.start_replica(0)
    cluster.wait_until_whole()

    wait_for_state(sandbox, "failed")
    paused.resume()
    assert_counting(paused)
