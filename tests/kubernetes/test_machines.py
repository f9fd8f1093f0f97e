"""The files for the machines themselves, as their own tools judge them."""

import os
import re
import shutil
import subprocess

import yaml
from chart import DEPLOY, pod_spec


def run(*command, cwd):
    environment = {"PATH": os.environ["PATH"], "HOME": str(cwd)}
    done = subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_talos_takes_the_patch_and_hostd_would_run_on_that_node(tmp_path, rendered):
    generate = (
        "talosctl",
        "gen",
        "config",
        "test",
        "https://127.0.0.1:6443",
        "--output-types=worker",
    )
    patch = f"--config-patch-worker=@{DEPLOY / 'talos' / 'host.yaml'}"
    run(*generate, patch, "--output=worker.yaml", cwd=tmp_path)

    verdict = run(
        "talosctl", "validate", "--strict", "--mode=metal", "-c", "worker.yaml", cwd=tmp_path
    )

    assert "is valid" in verdict
    machine = next(yaml.safe_load_all((tmp_path / "worker.yaml").read_text()))["machine"]
    hostd = pod_spec(rendered["DaemonSet/ramet-hostd"])
    assert [module["name"] for module in machine["kernel"]["modules"]] == ["nbd"]
    assert machine["nodeLabels"].items() >= hostd["nodeSelector"].items()
    taints = machine["kubelet"]["extraConfig"]["registerWithTaints"]
    assert [taint["key"] for taint in taints] == [each["key"] for each in hostd["tolerations"]]


def test_systemd_finds_no_fault_in_the_units(tmp_path):
    # It checks that the program exists.
    launcher = shutil.copy(os.environ["RAMET_SERVER"], tmp_path)
    units = sorted((DEPLOY / "systemd").glob("*.service"))
    for unit in units:
        (tmp_path / unit.name).write_text(
            unit.read_text().replace("/opt/ramet/bin/ramet-server", launcher)
        )

    names = [f"./{unit.name}" for unit in units]
    printed = run("systemd-analyze", "verify", "--man=no", *names, cwd=tmp_path)

    assert len(units) == 2
    # It only warns of a setting that it does not know.
    assert "ramet-" not in printed


def test_the_image_pins_the_firecracker_that_the_toolchain_does():
    toolchain = (DEPLOY / "toolchain" / "firecracker.sh").read_text()
    pins = dict(re.findall(r"readonly FIRECRACKER_(VERSION|SHA256)=(\S+)", toolchain))
    definition = (DEPLOY / "containers" / "Containerfile").read_text()

    assert re.findall(r"--checksum=sha256:(\w+)", definition) == [pins["SHA256"]]
    assert set(re.findall(r"\bv(\d+\.\d+\.\d+)", definition)) == {pins["VERSION"]}
