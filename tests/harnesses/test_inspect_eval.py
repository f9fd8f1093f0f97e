"""Whole evals, and what a failed or cancelled set-up leaves."""

import json

import anyio
import pytest
from inspect_ai.log import read_eval_log
from inspect_ai.util import SandboxEnvironmentSpec

from ramet.inspect_ai import RametConfig
from ramet.inspect_ai import RametSandboxEnvironment as Provider
from stack import wait_until
from trees import SIZES, write

INSPECTS = {"harness": "inspect"}

# It never imports ramet, so Inspect must find the provider by its entry point.
TASK = """
    from inspect_ai import Task, task
    from inspect_ai.dataset import Sample
    from inspect_ai.scorer import includes
    from inspect_ai.solver import solver
    from inspect_ai.tool import bash

    @solver
    def run_input():
        async def solve(state, generate):
            state.output.completion = await bash()(state.input_text)
            return state
        return solve

    @task
    def forks():
        look = "cat made given/note own; kill -0 $(cat pid) && echo alive; id -un"
        look += "; curl -s -H \\"X-Key: $KEY\\" https://one.test >/dev/null"
        look += "; curl -s two.test >/dev/null || echo walled; echo $KEY | grep -c sk-real"
        samples = [Sample(look, target="alive", setup=f"echo {n} >>own") for n in (1, 2, 3)]
        return Task(samples, solver=run_input(), scorer=includes(), sandbox="ramet")
"""
CONFIG = """
    template: base
    user: user
    setup_user: root
    cwd: /workspace/app
    files: {given: data}
    secrets: {KEY: [one.test]}
    setup: |
      chown user .
      curl -fs two.test >/dev/null
      cat /proc/sys/kernel/random/uuid >made
      setpriv --reuid user sleep 9999 &
      echo $! >pid
"""


def test_samples_are_forks_of_one_set_up(cli, client, internet, tmp_path):
    write(tmp_path, {"task/task.py": TASK, "task/ramet.yaml": CONFIG, "task/data/note": "note\n"})
    internet.reset()
    arguments = ["task/task.py", "--model=none", "--display=plain", "--no-sandbox-cleanup"]
    printed = cli("inspect", "eval", *arguments, cwd=tmp_path, env={"KEY": "sk-real-value"})

    log = read_eval_log(next((tmp_path / "logs").iterdir()))
    assert log.status == "success", printed
    assert log.results.scores[0].metrics["accuracy"].value == 1
    outputs = [sample.output.completion.split() for sample in log.samples]
    made = outputs[0][0]
    assert outputs == [[made, "note", n, "alive", "user", "walled", "0"] for n in "123"]
    assert [request.headers["X-Key"] for request in internet.one.requests] == ["sk-real-value"] * 3
    assert "sk-real-value" not in log.model_dump_json()

    kept = [sandbox.info() for sandbox in client.list(INSPECTS)]
    assert sorted(info.labels["inspect.sample"] for info in kept) == ["1", "2", "3"]
    assert all(f"ramet shell {info.sandbox_id}" in printed for info in kept)
    (origin,) = {info.parent_id for info in kept}
    assert client.get(origin).info().state == "destroyed"

    with client.sandbox() as bystander:
        cli("inspect", "sandbox", "cleanup", "ramet")
        assert [sandbox.sandbox_id for sandbox in client.list()] == [bystander.sandbox_id]


@pytest.mark.anyio
async def test_a_compose_service_is_healthy_in_each_sample(client, image, registry_auth, tmp_path):
    service = {
        "image": image,
        "init": True,
        "working_dir": "/srv/site",
        "environment": ["WORD=five $$"],
        "command": "httpd -f -p 8000",
        "healthcheck": {"test": "nc 127.0.0.1 8000 </dev/null"},
        "network_mode": "none",
    }
    compose = {"services": {"web": service}, "x-ramet": SIZES | {"registry_auth": registry_auth}}
    config = str(write(tmp_path, {"compose.yaml": json.dumps(compose)}) / "compose.yaml")
    before = client.templates()

    await Provider.task_init("compose", config)
    sample = (await Provider.sample_init("compose", config, {}))["default"]
    await sample.write_file("deep/page", "served ")
    script = 'wget -qO- 127.0.0.1:8000/deep/page; echo "$WORD"; wget -q one.test'
    result = await sample.exec(["sh", "-c", script])
    assert (result.stdout, result.success) == ("served five $\n", False)
    assert [denial.host for denial in await sample.sandbox.denials()] == ["one.test"]
    assert await sample.read_file("/srv/site/deep/page") == "served "
    with pytest.raises(IsADirectoryError):
        await sample.read_file("deep")
    with pytest.raises(FileNotFoundError):
        await sample.read_file("nothing")

    await Provider.task_cleanup("compose", config, cleanup=True)
    assert (client.list(), client.templates()) == ([], before)


@pytest.mark.anyio
async def test_a_failed_set_up_says_why_and_leaves_nothing(client):
    config = RametConfig(template="base", setup="ls /no-such-folder\necho not reached")
    with pytest.raises(RuntimeError, match=r"(?s)setup failed.*no-such-folder"):
        await Provider.task_init("failing", config)
    assert client.list() == []


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"secrets": {"UNSET_HERE": ["one.test"]}}, "need these variables: UNSET_HERE"),
        ({"image": "one.test/app", "registry_auth": {"one.test": "UNSET_HERE"}}, "USER:PASSWORD"),
    ],
)
async def test_a_missing_variable_is_reported(fields, cause):
    with pytest.raises(ValueError, match=cause):
        await Provider.task_init("unset", RametConfig(**fields))


@pytest.mark.anyio
async def test_a_cancelled_set_up_leaves_nothing(client):
    def is_setting_up():
        return any(it.processes() for it in client.list(INSPECTS, state="running"))

    async with anyio.create_task_group() as group:
        config = RametConfig(template="base", setup="sleep 9999")
        group.start_soon(Provider.task_init, "cancelled", config)
        await anyio.to_thread.run_sync(wait_until, is_setting_up, "the set-up")
        group.cancel_scope.cancel()
    assert client.list() == []


def test_a_config_comes_back_from_a_log():
    spec = SandboxEnvironmentSpec("ramet", RametConfig(env={"A": "1", "B": "2"}, egress="open"))
    read = SandboxEnvironmentSpec.model_validate_json(spec.model_dump_json())
    reordered = RametConfig(env={"B": "2", "A": "1"}, egress="open")
    assert {spec, read, SandboxEnvironmentSpec("ramet", reordered)} == {spec}
