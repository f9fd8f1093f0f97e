"""One cluster serves every test: three hosts, two api replicas, PostgreSQL, S3 and Temporal."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from testbed import running_cluster

from stack import TIME_SCALE, wait_until

pytest.register_assert_rewrite("guest")

from guest import start_counter  # noqa: E402 - Only after that are its assertions explained.

HOST_OPTIONS = ["--max-sandboxes=6", "--memory-budget-mib=3072", "--network-pool=2"]
HOST_OPTIONS += ["--warm-pool=0", "--spare-vmms=0"]


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    if config.option.timeout is None:
        config.option.timeout = float(config.getini("timeout")) * TIME_SCALE


def pytest_collection_modifyitems(items):
    # Until a host is wiped, the seed's has all of it, and its sandboxes need nothing of the bucket.
    wiping = ("host_loss", "backup")
    items.sort(key=lambda item: any(word in item.path.name for word in wiping))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and (cluster := (item.funcargs or {}).get("cluster")):
        report.sections.append(("server logs", cluster.log_tails()))
    return report


@pytest.fixture(scope="session")
def cluster():
    with running_cluster(hosts=3, replicas=2, host_options=HOST_OPTIONS) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def seed(cluster):
    """The id of a snapshot in which a process counts. It outlives the host that saved it."""
    with cluster.client() as client, client.sandbox(memory_mib=256) as sandbox:
        start_counter(sandbox)
        return sandbox.snapshot().snapshot_id


@pytest.fixture
def client(cluster, seed):
    """Each test begins with every host in service, and must leave no VM on any."""
    cluster.wait_until_whole()
    with cluster.client() as client:
        yield client
        for durable in (*client.evaluations(), *client.runs()):
            durable.cancel()
            durable.delete()
        for sandbox in client.list():
            sandbox.destroy()
        for snapshot in client.snapshots():
            if snapshot.snapshot_id != seed:
                client.delete_snapshot(snapshot.snapshot_id)
    cluster.wait_until_whole()
    wait_until(
        lambda: not any(host["sandbox_count"] for host in cluster.hosts().values()),
        "the hosts to be empty",
    )


@pytest.fixture
def sandbox(client, seed):
    return client.restore(seed)


@pytest.fixture
def background():
    pool = ThreadPoolExecutor(4)
    yield pool.submit
    pool.shutdown(wait=False)
