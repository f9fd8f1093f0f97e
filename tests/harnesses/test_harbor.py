"""A whole job with Harbor's oracle agent, and the environment's calls one by one."""

import asyncio
import json

import pytest
from harbor.environments.base import SandboxBuildFailedError
from harbor.environments.factory import EnvironmentFactory
from harbor.models.task.config import EnvironmentConfig, NetworkPolicy
from harbor.models.trial.paths import TrialPaths

from stack import wait_until
from trees import SIZES, write

IMPORT_PATH = "ramet.harbor:RametEnvironment"
HARBORS = {"harness": "harbor"}
TASK = {
    "instruction.md": "Sort /app/words into /app/sorted.",
    "task.toml": f"""
        [environment]
        memory_mb = {SIZES["memory_mib"]}
        storage_mb = {SIZES["disk_mib"]}
        env = {{ ORDER = "-r" }}

        [agent]
        user = "user"
    """,
    "environment/words": "b\nc\na\n",
    "solution/solve.sh": """
        #!/bin/bash
        sort $ORDER words >>sorted
        id -un
    """,
    "tests/test.sh": """
        #!/bin/bash
        cat built
        [[ $(xargs <sorted) == "c b a" ]]
        echo $((!$?)) >/logs/verifier/reward.txt
    """,
}
DOCKERFILE = """
    FROM {image}
    WORKDIR /app
    COPY words .
    RUN chmod 777 . && cat /proc/sys/kernel/random/uuid >built
"""


def test_the_oracle_solves_each_trial_on_a_copy_of_one_build(
    cli, client, image, registry_auth, tmp_path
):
    write(tmp_path / "sorting", TASK | {"environment/Dockerfile": DOCKERFILE.format(image=image)})
    arguments = ["--path=sorting", "--agent=oracle", "--n-attempts=3", "--job-name=job"]
    arguments += [f"--env={IMPORT_PATH}", f"--ek=registry_auth={json.dumps(registry_auth)}"]
    before = len(client.template_builds())
    printed = cli("harbor", "run", *arguments, "--force-build", cwd=tmp_path)

    trials = sorted((tmp_path / "jobs/job").glob("sorting__*"))
    results = [json.loads((trial / "result.json").read_text()) for trial in trials]
    assert [result["exception_info"] for result in results] == [None] * 3, printed
    assert [result["verifier_result"]["rewards"] for result in results] == [{"reward": 1}] * 3
    assert {(trial / "agent/oracle.txt").read_text() for trial in trials} == {"user\n"}
    (built,) = {(trial / "verifier/test-stdout.txt").read_text() for trial in trials}
    assert len(built.strip()) == 36
    assert len(client.template_builds()) == before + 1
    assert client.list() == []


@pytest.fixture(scope="module")
def environment_of(tmp_path_factory, registry_auth):
    def make(files, options=None, **config):
        sizes = {"memory_mb": SIZES["memory_mib"], "storage_mb": SIZES["disk_mib"]}
        return EnvironmentFactory.create_environment_from_import_path(
            IMPORT_PATH,
            environment_dir=write(tmp_path_factory.mktemp("environment"), files),
            environment_name="some task",
            session_id="some-trial__env",
            trial_paths=TrialPaths(tmp_path_factory.mktemp("trial")),
            task_env_config=EnvironmentConfig(**sizes, **config),
            **{"registry_auth": registry_auth} | (options or {}),
        )

    return make


@pytest.mark.anyio
class TestOnAPrebuiltImage:
    @pytest.fixture(scope="class")
    async def started(self, environment_of, image):
        options = {"network_policy": NetworkPolicy(network_mode="no-network")}
        environment = environment_of({"loose": "file"}, options, docker_image=image, workdir="/w")
        await environment.start(force_build=False)
        yield environment
        await environment.stop(delete=True)

    async def test_commands(self, started):
        heard = []

        async def listen(text, stream):
            heard.append((stream, text))

        with started.scoped_output_callback(listen):
            result = await started.exec("cat loose; echo -n $UID$A >&2; exit 3", env={"A": "a"})
        assert (result.stdout, result.stderr, result.return_code) == ("file", "0a", 3)
        assert sorted(heard) == [("stderr", "0a"), ("stdout", "file")]
        assert (await started.exec("echo $UID $PWD", cwd="/tmp", user=7)).stdout == "7 /tmp\n"
        refused = await started.exec("true", user="stranger")
        assert refused.return_code != 0
        assert "stranger" in refused.stderr
        with pytest.raises(RuntimeError, match="timed out after 1 "):
            await started.exec("sleep 600", timeout_sec=1)

    async def test_the_network_follows_each_phase(self, started):
        probe = "for site in one two; do wget -qO/dev/null $site.test && echo $site; done"
        assert (await started.exec(probe)).stdout == ""
        listed = NetworkPolicy(network_mode="allowlist", allowed_hosts=["two.test"])
        for policy, reached in ((listed, "two\n"), (NetworkPolicy(), "one\ntwo\n")):
            await started.set_network_policy(policy)
            assert (await started.exec(probe)).stdout == reached

    async def test_a_download_has_no_link_to_a_file_of_the_host(self, started, tmp_path):
        write(tmp_path, {"private": "the host's", "up/log": "the trial's"})
        await started.upload_dir(tmp_path / "up", "/out")
        links = f"ln -s log inner; ln -s ../private outer; ln -s {tmp_path} folder; ln -s loop loop"
        await started.exec(f"{links}; mkdir dark; ln -s /etc dark; chmod 111 dark", cwd="/out")
        await started.download_dir("/out", tmp_path / "down")
        found = {path.name for path in (tmp_path / "down").rglob("*")}
        assert found == {"log", "inner", "loop", "dark"}
        assert (tmp_path / "down/dark").stat().st_mode & 0o777 == 0o711
        assert (tmp_path / "down/inner").read_text() == "the trial's"
        with pytest.raises(FileNotFoundError, match="/out/none"):
            await started.download_file("/out/none", tmp_path / "none")

    async def test_a_later_trial_reuses_the_template_and_can_be_kept(
        self, started, environment_of, client, image
    ):
        before, later = client.template_builds(), environment_of({}, docker_image=image)
        await later.start(force_build=False)
        kept = client.get(later.sandbox.sandbox_id)
        await later.stop(delete=False)
        assert (kept.info().state, client.template_builds()) == ("paused", before)
        kept.destroy()


@pytest.mark.anyio
async def test_a_failed_build_is_not_one_to_retry(environment_of):
    environment = environment_of({"Dockerfile": "FROM ramet:base\nRUN exit 9"})
    with pytest.raises(SandboxBuildFailedError, match=r"(?i)line 2"):
        await environment.start(force_build=False)
    await environment.stop(delete=True)


@pytest.mark.anyio
async def test_a_start_that_is_cancelled_ends_its_build(environment_of, client):
    environment = environment_of({"Dockerfile": "FROM ramet:base\nRUN sleep 9999"})
    starting = asyncio.create_task(environment.start(force_build=False))
    await asyncio.to_thread(wait_until, lambda: client.list(state="running"), "the build")
    starting.cancel()
    with pytest.raises(asyncio.CancelledError):
        await starting
    await environment.stop(delete=True)
    assert (client.template_builds()[-1].state, client.list()) == ("cancelled", [])


@pytest.mark.parametrize(
    ("files", "options", "config", "cause"),
    [
        ({"docker-compose.yaml": ""}, {}, {}, "one machine"),
        ({}, {"mounts": [{"type": "bind", "source": "/a", "target": "/a"}]}, {}, "cannot mount"),
        ({}, {"regsitry_auth": {}}, {}, "Unknown option 'regsitry_auth'"),
        ({}, {}, {"gpus": 1}, "GPU"),
        ({}, {}, {"os": "windows"}, "Windows"),
    ],
)
def test_what_a_sandbox_cannot_honour_is_refused(environment_of, files, options, config, cause):
    with pytest.raises((ValueError, RuntimeError), match=cause):
        environment_of({"Dockerfile": "FROM scratch"} | files, options, **config)


def test_a_wrong_key_stops_the_job_before_any_trial(monkeypatch):
    monkeypatch.setenv("RAMET_API_KEY", "not-a-key")
    with pytest.raises(SystemExit, match="Cannot use Ramet"):
        EnvironmentFactory.run_preflight(None, IMPORT_PATH)
