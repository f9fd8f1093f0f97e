"""The chart's pods under runc, with real servers and real VMs."""

import json
import os
import secrets
import uuid
from contextlib import ExitStack, closing
from pathlib import Path

import httpx
import pytest
import services
from chart import TUNNEL, pod_spec, render
from node import NODE_IP, Node

from guest import assert_counting, digest, sh, start_counter, write_random
from netns import ip
from postgres import running_postgres
from ramet import Ramet
from stack import TIME_SCALE, wait_until

API = f"http://{NODE_IP}:7263"
KEYS = {name: secrets.token_hex() for name in ("host-token", "operator-key", "secrets-key")}
KEYS["bootstrap-key"] = f"ramet_{secrets.token_hex(24)}"
SMALL_POOLS = {"RAMET_WARM_POOL": "0", "RAMET_SPARE_VMMS": "0", "RAMET_NETWORK_POOL": "2"}


@pytest.fixture
def catalog(tmp_path):
    """Starts all three servers. Gives the catalog's URL, and its password."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    ip(f"address replace {services.CONTROL}/32 dev lo")
    with ExitStack() as undo:
        undo.callback(services.start_temporal(tmp_path, environment).kill)
        s3 = services.start_s3(tmp_path, environment)
        undo.callback(s3.kill)
        url = undo.enter_context(running_postgres(tmp_path / "postgres"))
        services.create_bucket(s3)
        yield url.split("&password=")


@pytest.fixture
def objects(catalog):
    objects = render(
        {
            "catalog": {"url": catalog[0]},
            "temporal": {"address": f"{NODE_IP}:{services.TEMPORAL_PORT}", "namespace": "ramet"},
            "bucket": {"url": services.BUCKET, "endpoint": services.S3_ENDPOINT},
            "api": {"hostLease": f"{round(90 * TIME_SCALE)}s"},
            "hostd": {"vmm": "qemu", "memoryBudgetMib": 4096, "env": SMALL_POOLS},
            "tunnel": TUNNEL,
        }
    )
    arguments = pod_spec(objects["DaemonSet/ramet-hostd"])["containers"][0]["args"]
    # This path names the VMs' cgroups, which must not be those of another hostd on this machine.
    arguments[arguments.index("--state-dir=/var/lib/ramet/host")] += f"/{uuid.uuid4()}"
    return objects


@pytest.fixture
def node(tmp_path, catalog, objects):
    keys = {**KEYS, "catalog-password": catalog[1]}
    (tmp_path / "node").mkdir()
    node = Node(tmp_path / "node", {"ramet-keys": keys, "ramet-bucket": services.S3_CREDENTIALS})
    with closing(node):
        yield node
        print(node.logs())
        for container in node.containers:
            container.remove()
        spec = pod_spec(objects["DaemonSet/ramet-hostd"])
        (hostd,) = spec["containers"]
        state = [each for each in hostd["args"] if each.startswith("--state-dir")]
        node.start(
            {**spec, "containers": [{**hostd, "args": ["hostd", "teardown", *state]}]}
        ).finish()
        assert list((node.folder / "run" / "ramet").iterdir()) == []


def test_the_pods_make_a_cluster_whose_vms_outlive_hostds_pod(cluster, node, objects):
    daemon_set = objects["DaemonSet/ramet-hostd"]

    def start_hostd(name):
        cluster.add_pod(daemon_set, name, "a")
        return node.start(pod_spec(daemon_set))

    def pass_the_probe(name, container):
        wait_for_port(container, 7264)
        cluster.report_pod(name, NODE_IP, ready=True)

    cluster.add_node("a")
    first = start_hostd("first")
    node.start(pod_spec(objects["Job/ramet-migrate"])).finish()
    api = node.start(pod_spec(objects["Deployment/ramet-api"]), cluster.account_files("ramet-api"))
    pass_the_probe("first", first)
    wait_for_port(api, 7263)
    wait_until(lambda: get(f"{API}/readyz").is_success, "api")
    host_id = wait_for_host("ready")
    assert (
        "Cf-Access-Jwt-Assertion" in get(f"http://{NODE_IP}:7267/v1/admin/hosts").json()["detail"]
    )

    with Ramet(API, api_key=KEYS["bootstrap-key"], retry_timeout=120 * TIME_SCALE) as client:
        parent = client.sandbox(api_access=True)
        start_counter(parent)
        written = write_random(parent, "/root/data", 4)
        (child,) = parent.fork(1)
        (runtime,) = (node.folder / "run" / "ramet").iterdir()
        vmms = vmm_pids(runtime)
        assert len(vmms) == 2
        process = Path(f"/proc/{first.pid()}")
        assert (process / "ns" / "mnt").readlink() != Path("/proc/self/ns/mnt").readlink()
        assert first.cgroups()

        cluster.delete_pod("first", grace_seconds=2)
        # Terminating, but it still answers: a drain would show as such.
        wait_for_host("unreachable")
        first.remove()
        cluster.delete_pod("first", grace_seconds=0)

        assert not process.exists()
        assert first.cgroups() == []
        assert runtime.is_mount()
        assert list(filter(is_running, vmms)) == vmms

        pass_the_probe("second", start_hostd("second"))
        assert wait_for_host("ready") == host_id

        for sandbox in (parent, child):
            assert_counting(sandbox)
            sh(sandbox, "sync; echo 3 >/proc/sys/vm/drop_caches")
            assert digest(sandbox, "/root/data") == written
        assert vmm_pids(runtime) == vmms
        # Its network came through too, and the new hostd relays to api's Service.
        itself = sh(parent, f'curl -fsS "$RAMET_URL/v1/sandboxes/{parent.sandbox_id}"')
        assert json.loads(itself)["sandbox_id"] == parent.sandbox_id
        # A capture maps new layers into a VMM that the first pod jailed.
        (grandchild,) = child.fork(1)
        assert_counting(grandchild)
        assert_counting(child)

        for sandbox in (parent, child, grandchild):
            sandbox.destroy()
        wait_until(lambda: not any(map(is_running, vmms)), "the VMMs to end")

    cluster.cordon("a")
    wait_for_host("drained")
    cluster.cordon("a", cordoned=False)
    wait_for_host("ready")


def get(url):
    headers = {"Authorization": f"Bearer {KEYS['operator-key']}"}
    return httpx.get(url, headers=headers, timeout=60 * TIME_SCALE, trust_env=False)


def wait_for_port(container, port):
    def is_listening():
        assert container.exit_code() is None
        return services.is_listening(NODE_IP, port)

    wait_until(is_listening, f"port {port}")


def wait_for_host(state):
    """Returns the id of the one host."""

    def in_that_state():
        hosts = get(f"{API}/v1/admin/hosts").json()["hosts"]
        return [(host["name"], host["state"]) for host in hosts] == [("a", state)] and hosts[0]

    return wait_until(in_that_state, f"the host to be {state}")["host_id"]


def vmm_pids(runtime):
    records = runtime.glob("vms/*/record.json")
    return sorted(json.loads(record.read_text())["pid"] for record in records)


def is_running(pid):
    try:
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
    except OSError:
        return False
