"""api's discovery, with the chart's options and service account, against a real API server."""

import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from chart import NAMESPACE, arguments
from control_plane import URL, core, end, succeeded

from stack import wait_until

JDK = Path(os.environ["JAVA_HOME"], "bin")
JARS = Path(os.environ["RAMET_SERVER"]).parents[1] / "lib" / "api" / "*"


class Watcher:
    def __init__(self, process, log):
        self.process = process
        self.log = log

    def hosts(self):
        assert self.process.poll() is None, self.log.read_text()
        print(file=self.process.stdin, flush=True)
        for line in self.process.stderr:
            if line.startswith("hosts: "):
                return line.removeprefix("hosts: ").strip()
        raise AssertionError(self.log.read_text())

    def expect(self, hosts):
        """Returns all that it said on the way there."""
        seen = set()

        def has_them():
            seen.add(now := self.hosts())
            return now == hosts

        try:
            wait_until(has_them, hosts, timeout=60)
        except TimeoutError:
            pytest.fail(f"Expected {hosts!r}, and saw {seen}:\n{self.log.read_text()[-4000:]}")
        return seen


@pytest.fixture(scope="module")
def class_path(tmp_path_factory):
    folder = tmp_path_factory.mktemp("classes")
    source = Path(__file__).with_name("PrintHosts.java")
    subprocess.run([JDK / "javac", "-proc:none", "-cp", JARS, "-d", folder, source], check=True)
    return f"{folder}:{JARS}"


@pytest.fixture
def watch(cluster, rendered, class_path, tmp_path):
    options = [
        each for each in arguments(rendered["Deployment/ramet-api"]) if "kubernetes-" in each
    ]
    options.append(f"--ramet.kubernetes-account-dir={tmp_path}")
    host, port = URL.removeprefix("https://").split(":")
    environment = {"KUBERNETES_SERVICE_HOST": host, "KUBERNETES_SERVICE_PORT": port}
    # The test's own administrator, whose rights would show if the client read this.
    environment["KUBECONFIG"] = str(cluster.kubeconfig)

    def watch(files):
        for name, content in files.items():
            (tmp_path / name).write_text(content)
        java = [
            JDK / "java",
            "-XX:TieredStopAtLevel=1",
            f"-Duser.home={tmp_path}",
            "-cp",
            class_path,
        ]
        with (tmp_path / "log").open("w") as log:
            process = subprocess.Popen(
                [*java, "PrintHosts", *options],
                env=environment,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=subprocess.PIPE,
                text=True,
            )
        undo.enter_context(process)
        undo.callback(end, process)
        return Watcher(process, tmp_path / "log")

    with ExitStack() as undo:
        yield watch


def test_hosts_follow_their_pods_and_nodes(cluster, rendered, watch):
    hostd = rendered["DaemonSet/ramet-hostd"]
    for node in "ab":
        cluster.add_node(node)
    cluster.add_pod(hostd, "first", "a")
    cluster.report_pod("first", "127.0.0.2", ready=True)
    cluster.add_pod(rendered["Deployment/ramet-api"], "no-host", "b")
    cluster.report_pod("no-host", "127.0.0.9", ready=True)
    cluster.add_pod(hostd, "pending", "b")

    watcher = watch(cluster.account_files("ramet-api"))
    assert watcher.hosts() == "a 127.0.0.2:7264 healthy"

    cluster.report_pod("pending", "::1", ready=False)
    watcher.expect("a 127.0.0.2:7264 healthy, b [::1]:7264")
    cluster.report_pod("pending", "::1", ready=True)
    watcher.expect("a 127.0.0.2:7264 healthy, b [::1]:7264 healthy")
    cluster.cordon("b")
    watcher.expect("a 127.0.0.2:7264 healthy, b [::1]:7264 healthy cordoned")
    cluster.cordon("b", cordoned=False)
    watcher.expect("a 127.0.0.2:7264 healthy, b [::1]:7264 healthy")

    # A pod is replaced: its host is neither cordoned nor ever missing.
    cluster.delete_pod("first", grace_seconds=600)
    seen = watcher.expect("a 127.0.0.2:7264, b [::1]:7264 healthy")
    cluster.delete_pod("first", grace_seconds=0)
    # Events come in order, so this one shows that the deletion has arrived.
    cluster.report_pod("pending", "::1", ready=False)
    seen |= watcher.expect("a 127.0.0.2:7264, b [::1]:7264")
    cluster.add_pod(hostd, "second", "a")
    cluster.report_pod("second", "127.0.0.2", ready=True)
    seen |= watcher.expect("a 127.0.0.2:7264 healthy, b [::1]:7264")
    assert all(hosts.startswith("a 127.0.0.2:7264") and "cordoned" not in hosts for hosts in seen)

    succeeded(cluster.admin.delete("/api/v1/nodes/b"))
    watcher.expect("a 127.0.0.2:7264 healthy")


def test_an_outage_of_the_server_changes_nothing_and_keeps_no_api_from_starting(
    cluster, rendered, watch, tmp_path
):
    cluster.add_node("a")
    cluster.add_pod(rendered["DaemonSet/ramet-hostd"], "first", "a")
    cluster.report_pod("first", "127.0.0.2", ready=True)
    files = cluster.account_files("ramet-api")
    early = watch(files)
    early.expect("a 127.0.0.2:7264 healthy")
    # The old token dies with its account, so only one that is read anew will do.
    succeeded(cluster.admin.delete(f"/api/v1/namespaces/{NAMESPACE}/serviceaccounts/ramet-api"))
    account = rendered["ServiceAccount/ramet-api"]
    cluster.create(core("ServiceAccount", account["metadata"]))
    renewed = cluster.token_for("ramet-api")

    cluster.kill_server()
    try:
        late = watch(files)
        assert late.hosts() == ""
        assert early.hosts() == "a 127.0.0.2:7264 healthy"
        (tmp_path / "token").write_text(renewed)
    finally:
        cluster.start_server()
        cluster.wait_until_ready()

    cluster.cordon("a")
    assert "" not in early.expect("a 127.0.0.2:7264 healthy cordoned")
    late.expect("a 127.0.0.2:7264 healthy cordoned")


def test_an_account_without_the_rights_stops_the_start(cluster, watch):
    watcher = watch(cluster.account_files("default"))

    watcher.process.communicate()
    assert watcher.process.returncode == 1
    assert "Kubernetes refuses to list hostd's pods and the nodes" in watcher.log.read_text()
    assert "system:serviceaccount:ramet:default" in watcher.log.read_text()
