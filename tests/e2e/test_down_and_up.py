"""`down` removes all that runs, and keeps all that is stored."""

import pytest

from guest import DROP_CACHES, assert_counting, digest, sh, start_counter, write_random
from host import CONTROLLERS, all_pids, is_alive
from stack import SERVICES


def template_builds(stack):
    versions = (stack.home / "images" / "templates").glob("*/version")
    return {path.parent.name: (path.read_text(), path.stat().st_mtime_ns) for path in versions}


def store_orphans(stack, client):
    """A snapshot and a paused sandbox whose ancestors are all gone, and their files' digests."""
    line, snapshots, digests = [client.sandbox()], [], {}
    start_counter(line[0])
    for generation in range(2):
        for path in (f"/dev/shm/ram{generation}", f"disk{generation}"):
            digests[path] = write_random(line[-1], path, 2)
        sh(line[-1], "sync")
        snapshots.append(line[-1].snapshot())
        line.append(client.restore(snapshots[-1]))
    digests["unsynced"] = write_random(line[-1], "unsynced", 1)
    snapshot, paused = line[-1].snapshot(), line[-1].fork()
    paused.pause()
    for ancestor in line:
        ancestor.destroy()
    for ancestor in snapshots:
        client.delete_snapshot(ancestor)
    assert stack.collect_garbage()["garbage_chunks"] == 0
    return snapshot, paused.sandbox_id, digests


@pytest.mark.lab
def test_down_leaves_nothing_and_up_has_all_that_was_stored(stack, host, client, sandbox):
    snapshot, paused_id, digests = store_orphans(stack, client)
    run = client.start_run()
    run.step("before", "echo before >>/dev/shm/log")
    family = [sandbox, sandbox.fork()]
    api_key, templates, builds = stack.api_key, client.templates(), template_builds(stack)
    assert set(builds) == {template.name for template in templates}
    pids = {stack.pid(service) for service in SERVICES}
    pids |= {pid for each in family for pid in host.cgroup_pids(each.sandbox_id)}
    cgroups = {host.cgroup(controller) for controller in CONTROLLERS} | host.helper_cgroups()
    assert all(map(is_alive, pids))
    assert all(cgroup.exists() for cgroup in cgroups)
    assert host.mounts()

    stack.run("down")
    try:
        assert set(filter(is_alive, pids | set(filter(stack.owns, all_pids())))) == set()
        assert host.mounts() == set()
        assert [path for path in (*cgroups, host.runtime) if path.exists()] == []
        stack.run("down")
    finally:
        stack.run("up")

    assert (stack.api_key, template_builds(stack)) == (api_key, builds)
    with stack.client() as restarted:
        assert restarted.templates() == templates
        lost = restarted.get(sandbox.sandbox_id)
        assert lost.info().state == "failed"
        assert lost.info().reason
        assert sh(restarted.sandbox().fork(), "echo again") == "again"

        paused = restarted.get(paused_id)
        assert paused.info().state == "paused"
        paused.resume()
        for each in (restarted.restore(snapshot), paused):
            assert_counting(each)
            sh(each, DROP_CACHES)
            assert {path: digest(each, path) for path in digests} == digests
        assert restarted.run(run.run_id).step("after", "cat /dev/shm/log").stdout == "before\n"
