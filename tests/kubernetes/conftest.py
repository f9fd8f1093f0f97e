"""One control plane, with the chart installed as `ramet`, serves the whole session."""

from contextlib import closing

import pytest
from chart import CHART, NAMESPACE, helm, render
from control_plane import ControlPlane
from node import leave_the_real_mounts

from netns import leave_the_real_network


@pytest.fixture(scope="session", autouse=True)
def _isolated():
    leave_the_real_network()
    leave_the_real_mounts()


@pytest.fixture(scope="session")
def control_plane(tmp_path_factory):
    with closing(ControlPlane(tmp_path_factory.mktemp("control-plane"))) as plane:
        plane.wait_until_ready()
        plane.create_namespace(NAMESPACE, "privileged")
        # No controller would run the migration's Job.
        helm("install", "ramet", CHART, "--no-hooks", values={}, kubeconfig=plane.kubeconfig)
        yield plane


@pytest.fixture
def cluster(control_plane):
    yield control_plane
    control_plane.remove_pods_and_nodes()


@pytest.fixture(scope="session")
def rendered():
    return render({})
