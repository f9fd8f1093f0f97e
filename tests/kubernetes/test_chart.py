"""The chart, as Helm and a real API server judge it."""

import json
from functools import cache

import pytest
import yaml
from chart import CHART, NAMESPACE, TUNNEL, HelmError, arguments, helm, pod_spec, render
from control_plane import core, succeeded

from stack import wait_until

PEER = {"namespaceSelector": {"matchLabels": {"team": "agents"}}}
VARIANTS = {
    "default": {},
    "bare": {
        "api": {"replicas": 1},
        "hostd": {"priorityClassName": "", "tolerations": []},
        "bucket": {"credentialsSecret": ""},
        "networkPolicy": {"enabled": False},
    },
    "everything": {
        "image": {"tag": "7", "pullSecrets": ["registry"]},
        "catalog": {"caSecret": "postgres-ca"},
        "temporal": {"tls": True, "serverName": "temporal.invalid", "caSecret": "ca"}
        | {"clientSecret": "client", "apiKeySecret": "key"},
        "bucket": {"endpoint": "https://s3.invalid", "region": "auto"},
        "api": {"extraArgs": ["--ramet.registries=a: #b"], "env": {"JDK_JAVA_OPTIONS": "-Xmx1g"}},
        "hostd": {"memoryBudgetMib": 2_000_000, "bucketCacheMib": 4096, "maxUnavailable": "10%"}
        | {"listenHost": "[$(NODE_IP)]", "env": {"RAMET_WARM_POOL": "4"}},
        "networkPolicy": {"clients": [PEER], "hostCidrs": ["192.0.2.0/24"]},
        "metrics": {"scrapers": [PEER], "podMonitor": True, "podMonitorLabels": {"release": "a"}},
        "tunnel": {**TUNNEL, "previewHostname": "*.previews.invalid"},
    },
}


@cache
def variant(name):
    return render(VARIANTS[name], release="other")


@pytest.fixture(scope="module")
def _with_pod_monitors(control_plane):
    """A stand-in for the Prometheus operator's definition, which checks no field."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    control_plane.create(
        {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": "podmonitors.monitoring.coreos.com"},
            "spec": {
                "group": "monitoring.coreos.com",
                "scope": "Namespaced",
                "names": {"kind": "PodMonitor", "plural": "podmonitors"},
                "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
            },
        }
    )
    path = "/apis/monitoring.coreos.com/v1/podmonitors"
    wait_until(lambda: control_plane.admin.get(path).is_success, "the definition")


@pytest.mark.parametrize("name", VARIANTS)
@pytest.mark.usefixtures("_with_pod_monitors")
def test_helm_lint_passes_and_the_server_accepts_every_object(control_plane, name):
    assert "0 chart(s) failed" in helm("lint", "--strict", CHART, values=VARIANTS[name])

    for key, manifest in variant(name).items():
        answer = control_plane.post(manifest, dryRun="All")
        assert (answer.status_code, answer.headers.get("Warning")) == (201, None), (
            key,
            answer.text,
        )


def test_only_hostd_needs_more_than_the_restricted_standard(control_plane):
    control_plane.create_namespace("restricted", "restricted")
    control_plane.create(
        core("ServiceAccount", {"name": "other-ramet-api", "namespace": "restricted"})
    )
    admitted = {}

    for key, manifest in variant("everything").items():
        if manifest["kind"] in ("Deployment", "DaemonSet", "Job"):
            pod = core("Pod", {"name": "trial", "namespace": "restricted"})
            answer = control_plane.post({**pod, "spec": pod_spec(manifest)}, dryRun="All")
            admitted[key] = answer.is_success

    assert admitted == {
        "Deployment/other-ramet-api": True,
        "Deployment/other-ramet-tunnel": True,
        "Job/other-ramet-migrate": True,
        "DaemonSet/other-ramet-hostd": False,
    }


def test_apis_account_can_only_list_and_watch_its_pods_and_the_nodes(control_plane):
    def rights(account, namespace):
        path = "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews"
        with control_plane.client(control_plane.token_for(account)) as client:
            status = succeeded(client.post(path, json={"spec": {"namespace": namespace}}))["status"]
        assert not status["incomplete"]
        return {
            (verb, target)
            for rule in status["resourceRules"] + status["nonResourceRules"]
            for target in rule.get("resources") or rule["nonResourceURLs"]
            for verb in rule["verbs"]
        }

    def granted(namespace):
        return rights("ramet-api", namespace) - rights("default", namespace)

    nodes = {("list", "nodes"), ("watch", "nodes")}
    assert granted(NAMESPACE) == nodes | {("list", "pods"), ("watch", "pods")}
    assert granted("kube-system") == nodes


def test_only_api_has_a_token_and_hostd_has_no_key_but_its_own():
    objects = variant("everything")

    for key in (
        "DaemonSet/other-ramet-hostd",
        "Job/other-ramet-migrate",
        "Deployment/other-ramet-tunnel",
    ):
        assert pod_spec(objects[key])["automountServiceAccountToken"] is False
    volumes = pod_spec(objects["DaemonSet/other-ramet-hostd"])["volumes"]
    secrets = [volume["secret"]["items"] for volume in volumes if "secret" in volume]
    assert secrets == [[{"key": "host-token", "path": "host-token"}]]


def test_the_tunnel_opens_no_port_and_reaches_the_api_only_where_assertions_are_checked():
    objects = variant("everything")
    routes = yaml.safe_load(objects["ConfigMap/other-ramet-tunnel"]["data"]["config.yaml"])[
        "ingress"
    ]
    policy = objects["NetworkPolicy/other-ramet-tunnel"]["spec"]

    assert [each["spec"]["type"] for each in objects.values() if each["kind"] == "Service"] == [
        "ClusterIP"
    ]
    assert not any(key.startswith("Ingress/") for key in objects)
    assert "hostPort" not in json.dumps(objects)
    assert routes == [
        {"hostname": TUNNEL["hostname"], "service": "http://other-ramet-api.ramet.svc:7267"},
        {"hostname": "*.previews.invalid", "service": "http://other-ramet-api.ramet.svc:7266"},
        {"service": "http_status:404"},
    ]
    assert set(arguments(objects["Deployment/other-ramet-api"])) >= {
        "--ramet.edge-port=7267",
        f"--ramet.edge-issuer={TUNNEL['issuer']}",
        f"--ramet.edge-audience={TUNNEL['audience']}",
        "--ramet.preview-url=https://*.previews.invalid",
    }
    assert ("Ingress" in policy["policyTypes"], policy.get("ingress")) == (True, None)
    assert {port["port"] for rule in policy["egress"] for port in rule["ports"]} == {
        53,
        7844,
        7266,
        7267,
    }


def test_values_reach_the_programs_as_they_were_written():
    objects = variant("everything")

    assert arguments(objects["Deployment/other-ramet-api"])[-1] == "--ramet.registries=a: #b"
    assert "--memory-budget-mib=2000000" in arguments(objects["DaemonSet/other-ramet-hostd"])


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"catalog": {"url": "jdbc:sqlite:/tmp/catalog.db"}}, "/catalog/url"),
        ({"catalog": {"url": "jdbc:postgresql://a.invalid/b?password=c"}}, "catalog-password"),
        ({"bucket": {"url": ""}}, "/bucket/url"),
        ({"tunnel": {**TUNNEL, "audience": ""}}, "/tunnel/audience"),
        ({"tunnel": {**TUNNEL, "issuer": "http://team.invalid"}}, "/tunnel/issuer"),
        ({"hostd": {"memoryBudget": 4096}}, "memoryBudget"),
    ],
)
def test_a_bad_value_is_refused_by_name(values, cause):
    with pytest.raises(HelmError, match=cause):
        render(values)


def test_an_upgrade_first_pulls_the_new_image_onto_each_ready_host(cluster, rendered):
    for node, ready in (("a", True), ("b", True), ("down", False)):
        cluster.add_pod(rendered["DaemonSet/ramet-hostd"], f"hostd-{node}", node)
        cluster.report_pod(f"hostd-{node}", "127.0.0.1", ready=ready)
    cluster.add_pod(rendered["Deployment/ramet-api"], "api", "c")
    cluster.report_pod("api", "127.0.0.1", ready=True)

    def pulls(tag):
        command = ("upgrade", "ramet", CHART, "--dry-run=server", "--output=json")
        printed = helm(*command, values={"image": {"tag": tag}}, kubeconfig=cluster.kubeconfig)
        hooks = [yaml.safe_load(hook["manifest"]) for hook in json.loads(printed)["hooks"]]
        pods = [
            cluster.create(hook, dryRun="All")["spec"] for hook in hooks if hook["kind"] == "Pod"
        ]
        return {pod["nodeName"]: pod["containers"][0]["image"] for pod in pods}

    assert pulls("next") == dict.fromkeys("ab", "registry.invalid/ramet/ramet-hostd:next")
    assert pulls("") == {}
