"""Inspect's life cycle: one set-up for each configuration, and one fork for each sample."""

import shlex
import sys
from typing import Any, Literal, overload

from inspect_ai.util import (
    ExecResult,
    SandboxConnection,
    SandboxEnvironment,
    SandboxEnvironmentConfigType,
    sandboxenv,
)

from ramet import AsyncRamet, AsyncSandbox
from ramet.inspect_ai._config import RametConfig
from ramet.inspect_ai._loading import CONFIG_FILES, load
from ramet.inspect_ai._origin import HARNESS_LABEL, Origin, destroy_all
from ramet.inspect_ai._sample import SampleSandbox

_Given = SandboxEnvironmentConfigType | None

_DEFAULT_CONCURRENCY = 16

# Inspect calls class methods, and runs one eval at a time in a process.
_origins: dict[_Given, Origin] = {}


@sandboxenv(name="ramet")
class RametSandboxEnvironment(SandboxEnvironment):
    """One sample's microVM."""

    def __init__(self, sandbox: AsyncSandbox, config: RametConfig) -> None:
        super().__init__()
        self._sample = SampleSandbox(sandbox, config)
        self._user = config.user

    @property
    def sandbox(self) -> AsyncSandbox:
        """For what Inspect has no call for, such as `fork`, `snapshot` and `expose`."""
        return self._sample.sandbox

    @classmethod
    def config_files(cls) -> list[str]:
        return list(CONFIG_FILES)

    @classmethod
    def config_deserialize(cls, config: dict[str, Any]) -> RametConfig:
        return RametConfig.model_validate(config)

    @classmethod
    def default_concurrency(cls) -> int:
        return _DEFAULT_CONCURRENCY

    @classmethod
    async def task_init(cls, task_name: str, config: _Given) -> None:
        if config not in _origins:
            origin = Origin(load(config))
            await origin.prepare()
            _origins[config] = origin

    @classmethod
    async def sample_init(
        cls, task_name: str, config: _Given, metadata: dict[str, str]
    ) -> dict[str, SandboxEnvironment]:
        if (origin := _origins.get(config)) is None:
            raise RuntimeError("The sandbox is not set up: call task_init with this config first.")
        fork = await origin.fork(task_name, str(metadata.get("__sample_id__", "")))
        return {"default": cls(fork, origin.config)}

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: _Given,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        await destroy_all([each.as_type(cls).sandbox for each in environments.values()])

    @classmethod
    async def task_cleanup(cls, task_name: str, config: _Given, cleanup: bool) -> None:
        origin = _origins.pop(config, None)
        if origin is not None and (kept := await origin.close(keep_samples=not cleanup)):
            lines = [f"  ramet shell {sandbox_id}" for sandbox_id in kept]
            ending = "Remove them with: inspect sandbox cleanup ramet"
            print("These sandboxes were kept:", *lines, ending, sep="\n", file=sys.stderr)

    @classmethod
    async def cli_cleanup(cls, id: str | None) -> None:
        async with AsyncRamet() as client:
            found = await client.list(HARNESS_LABEL)
            if id is not None and not (found := [it for it in found if it.sandbox_id == id]):
                raise ValueError(f"Inspect has no Ramet sandbox {id}.")
            await destroy_all(found)
        for sandbox in found:
            print(f"Destroyed {sandbox.sandbox_id}")

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        return await self._sample.exec(cmd, _bytes(input or b""), cwd, env, user, timeout)

    async def write_file(
        self, file: str, contents: str | bytes, *, user: str | None = None
    ) -> None:
        await self._sample.write(file, _bytes(contents), user)

    @overload
    async def read_file(
        self, file: str, text: Literal[True] = True, *, user: str | None = None
    ) -> str: ...

    @overload
    async def read_file(
        self, file: str, text: Literal[False], *, user: str | None = None
    ) -> bytes: ...

    async def read_file(
        self, file: str, text: bool = True, *, user: str | None = None
    ) -> str | bytes:
        data = await self._sample.read(file, user)
        return data.decode() if text else data

    async def connection(self, *, user: str | None = None) -> SandboxConnection:
        options = ["--user", chosen] if (chosen := user or self._user) else []
        command = shlex.join(["ramet", "shell", *options, self.sandbox.sandbox_id])
        return SandboxConnection(type="ramet", command=command)


def _bytes(data: str | bytes) -> bytes:
    return data.encode() if isinstance(data, str) else data
