"""What a guest would find if it broke out of its VMM."""

import os
from pathlib import Path

import pytest

from guest import MIB
from host import CONTROLLERS, namespaces, status

pytestmark = pytest.mark.lab


@pytest.fixture
def vmms(sandbox, host):
    """The pids of a parent's and two forks' VMMs, by sandbox id."""
    return {each.sandbox_id: host.vmm_pid(each.sandbox_id) for each in (sandbox, *sandbox.fork(2))}


def test_each_vmm_has_a_uid_of_its_own_and_no_privilege(vmms):
    statuses = [status(pid) for pid in vmms.values()]
    for fields in statuses:
        assert "0" not in fields["Uid"] + fields["Gid"] + fields["Groups"]
        assert len(set(fields["Uid"])) == 1
        for capabilities in ("CapInh", "CapPrm", "CapEff", "CapAmb"):
            assert int(fields[capabilities][0], 16) == 0
    assert len({fields["Uid"][0] for fields in statuses}) == len(vmms)


def test_each_vmm_has_its_own_mount_pid_and_network_namespace(stack, vmms):
    outside = namespaces(os.getpid()) | namespaces(stack.pid("hostd"))
    inside = {name for pid in vmms.values() for name in namespaces(pid)}
    assert len(inside - outside) == 3 * len(vmms)


def test_each_vmm_has_its_own_cgroup_with_limits(host, vmms):
    for sandbox_id, pid in vmms.items():
        for controller in CONTROLLERS:
            assert host.cgroup_pids(sandbox_id, controller) & set(vmms.values()) == {pid}
        assert 512 * MIB < host.memory_limit_bytes(sandbox_id) <= 4096 * MIB
        assert int((host.cgroup("pids", sandbox_id) / "pids.max").read_text()) <= 4096
        assert host.cpu_quota_micros(sandbox_id) > 0


def test_each_vmm_can_reach_its_device_nodes(vmms):
    for pid in vmms.values():
        devices = Path(f"/proc/{pid}/root/dev").stat()
        owner = int(status(pid)["Uid"][0])
        assert devices.st_mode & (0o100 if devices.st_uid == owner else 0o001)
