"""`down` removes all that runs, and keeps all that is stored."""

from guest import sh
from host import CONTROLLERS, all_pids, is_alive
from stack import SERVICES


def template_builds(stack):
    versions = (stack.home / "images" / "templates").glob("*/version")
    return {path.parent.name: (path.read_text(), path.stat().st_mtime_ns) for path in versions}


def test_down_leaves_nothing_and_up_keeps_the_key_and_templates(stack, host, client, sandbox):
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
