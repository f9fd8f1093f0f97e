"""What a new sandbox has."""

import pytest

from guest import LARGE, MIB, sh

# Its times are in microseconds, so no two boots have the same.
BOOT_LOG = "dmesg | grep -B20 'Run /init'"


def test_both_are_listed(client):
    templates = {template.name: template for template in client.templates()}
    assert set(templates) == {"base", "python"}
    assert all(0 < template.min_disk_mib <= 4096 for template in templates.values())


@pytest.mark.parametrize("template", ["base", "python"])
def test_has_bash_git_and_curl(client, template):
    sandbox = client.sandbox(template)
    assert sandbox.info().template == template
    assert sh(sandbox, ["bash", "-c", "echo {1..3}"]) == "1 2 3"
    commit = "git init -q . && git commit -q --allow-empty -m first && git log --format=%s"
    assert sh(sandbox, commit) == "first"
    assert "ID=debian" in sh(sandbox, "curl -sS file:///etc/os-release")


def test_python_has_pip_uv_and_pytest(client):
    sandbox = client.sandbox("python")
    assert sh(sandbox, "pip --version").startswith("pip ")
    assert sh(sandbox, "uv venv -q --offline env && env/bin/python -c 'print(6 * 7)'") == "42"
    sandbox.write_file("test_one.py", "def test_one():\n    assert 1\n")
    assert "1 passed" in sh(sandbox, "pytest -q test_one.py")


@pytest.mark.parametrize(
    ("asked", "expected"),
    [({}, {"vcpus": 1, "memory_mib": 512, "disk_mib": 4096}), (LARGE, LARGE)],
    ids=["default", "large"],
)
def test_size_is_seen_from_inside_and_by_forks(client, asked, expected):
    parent = client.sandbox(**asked)
    for each in (parent, parent.fork()):
        assert {name: getattr(each.info(), name) for name in expected} == expected
        assert int(sh(each, "nproc")) == expected["vcpus"]
        assert sh(each, f"taskset -c {expected['vcpus'] - 1} echo ran") == "ran"
        # The kernel and the file system each keep a part for themselves.
        memory_mib = int(sh(each, "grep ^MemTotal: /proc/meminfo").split()[1]) / 1024
        assert 0.8 < memory_mib / expected["memory_mib"] <= 1
        disk_mib = int(sh(each, "df -B1 --output=size /workspace").split()[1]) / MIB
        assert 0.9 < disk_mib / expected["disk_mib"] <= 1


def test_sandbox_is_a_restore_and_not_a_boot(client):
    first = client.sandbox()
    boot_log = sh(first, BOOT_LOG)
    sh(first, "touch left /dev/shm/left && sync")
    second = client.sandbox()
    assert sh(second, BOOT_LOG) == boot_log
    assert sh(second, "ls -A /workspace; find /dev/shm -name left") == ""


def test_restores_of_one_template_differ_in_entropy_and_hostname(client):
    pair = client.sandbox(), client.sandbox()
    assert len({sh(each, "od -N16 -An -tx1 /dev/urandom") for each in pair}) == 2
    assert [sh(each, "uname -n") for each in pair] == [each.sandbox_id for each in pair]


def test_a_kernel_patches_itself_while_its_other_vcpu_works(client):
    sandbox = client.sandbox(**LARGE)
    # Each write turns a static key in the scheduler, whose code the other vCPU keeps running.
    switch = "/proc/sys/kernel/sched_schedstats"
    turns = f"for i in $(seq 100); do echo 1 >{switch}; echo 0 >{switch}; done; echo $i"
    sh(sandbox, "(taskset -c 1 yes | taskset -c 1 dd of=/dev/null bs=2) >/dev/null 2>&1 &")

    assert sh(sandbox, ["taskset", "-c", "0", "sh", "-c", turns]) == "100"
