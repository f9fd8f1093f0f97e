"""The forms of a task's configuration, and those that are refused."""

import json

import pytest

from ramet.inspect_ai import RametConfig
from ramet.inspect_ai._loading import load
from trees import write


def load_service(folder, **service):
    write(folder, {"compose.yaml": json.dumps({"services": {"default": service}})})
    return load(str(folder / "compose.yaml"))


def test_a_string_is_a_dockerfile_or_a_template(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert load("gpu.Dockerfile") == RametConfig(dockerfile=str(tmp_path / "gpu.Dockerfile"))
    assert load("tuned") == RametConfig(template="tuned")
    (tmp_path / "tuned").mkdir()
    assert load(str(tmp_path / "tuned")) == RametConfig(template="tuned")


def test_samples_have_no_network_unless_they_are_given_one():
    assert load(None).egress == []


def test_a_compose_build_with_limits(tmp_path, monkeypatch):
    monkeypatch.setenv("PASSED", "on")
    config = load_service(
        tmp_path,
        build={"context": "app", "dockerfile": "ci.Dockerfile"},
        mem_limit="1g",
        deploy={"resources": {"limits": {"cpus": 1.5, "memory": "0.5gb"}}},
        environment={"PASSED": None, "UNSET_HERE": None},
        user="app",
    )
    assert config == RametConfig(
        context=str(tmp_path / "app"),
        dockerfile=str(tmp_path / "app/ci.Dockerfile"),
        vcpus=2,
        memory_mib=512,
        env={"PASSED": "on"},
        user="app",
        egress="open",
    )


@pytest.mark.parametrize(
    ("service", "cause"),
    [
        ({"volumes": [".:/src"], "cap_drop": ["ALL"]}, "cap_drop, volumes"),
        ({"networks": ["internal"]}, "networks"),
        ({"network_mode": "host"}, "not 'host'"),
        ({"image": "app:${SAMPLE_METADATA_TAG}"}, "SAMPLE_METADATA_TAG"),
        ({"image": None}, "an image or a build"),
        ({"mem_limit": "lots"}, "'lots'"),
        ({"healthcheck": {"test": ["true"]}}, "not 'true'"),
        ({"deploy": {"resources": {"reservations": {"devices": [{"count": 1}]}}}}, "GPU"),
    ],
)
def test_what_a_sandbox_cannot_honour_is_refused(tmp_path, service, cause):
    with pytest.raises(ValueError, match=f"compose.yaml: .*{cause}"):
        load_service(tmp_path, **{"image": "app"} | service)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("compose.yaml", "services: {web: {image: a}, db: {image: b}}", "web, db"),
        ("ramet.yaml", "set_up: make", "set_up"),
        ("ramet.yaml", "{template: a, image: b}", "only one of"),
        ("ramet.yaml", "context: .", "need a dockerfile"),
        ("ramet.yaml", "egress: example.com", "egress"),
        ("ramet.yaml", "cwd: app", "cwd"),
        ("ramet.yaml", "{", "line 1"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, name, text, cause):
    with pytest.raises(ValueError, match=f"(?s){name}: .*{cause}"):
        load(str(write(tmp_path, {name: text}) / name))
