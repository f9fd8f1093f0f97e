"""Runs Helm on the chart."""

import json
import os
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"
CHART = DEPLOY / "helm" / "ramet"
NAMESPACE = "ramet"

Json = dict[str, Any]

# No name here is ever looked up.
REQUIRED: Json = {
    "image": {"registry": "registry.invalid/ramet"},
    "catalog": {"url": "jdbc:postgresql://postgres.invalid:5432/ramet?user=ramet"},
    "temporal": {"address": "temporal.invalid:7233"},
    "bucket": {"url": "s3://sandboxes/ramet"},
}
TUNNEL: Json = {
    "enabled": True,
    "id": "6ff42ae2-765d-4adf-8112-31c55c1551ef",
    "hostname": "ramet.example.invalid",
    "issuer": "https://team.invalid",
    "audience": "4714c135",
}


class HelmError(Exception):
    pass


def helm(*arguments: str | Path, values: Mapping[str, Any], kubeconfig: Path | None = None) -> str:
    """The values go on top of the required ones. Helm sees no cluster but the one that is named."""
    with tempfile.TemporaryDirectory() as home:
        command = ["helm", *arguments, "--namespace", NAMESPACE]
        for name, content in (("required", REQUIRED), ("values", values)):
            Path(home, name).write_text(json.dumps(content))
            command += ["--values", Path(home, name)]
        environment = {"PATH": os.environ["PATH"], "HOME": home}
        environment["KUBECONFIG"] = str(kubeconfig or os.devnull)
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise HelmError(done.stdout + done.stderr)
    return done.stdout


def render(values: Mapping[str, Any], release: str = "ramet") -> dict[str, Json]:
    """Every object, hooks too, under a key such as `DaemonSet/ramet-hostd`."""
    documents = yaml.safe_load_all(helm("template", release, CHART, values=values))
    return {f"{each['kind']}/{each['metadata']['name']}": each for each in documents if each}


def pod_spec(workload: Json) -> Json:
    spec: Json = workload["spec"]["template"]["spec"]
    return spec


def arguments(workload: Json) -> list[str]:
    (container,) = pod_spec(workload)["containers"]
    return list(container["args"])
