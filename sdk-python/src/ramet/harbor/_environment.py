"""One trial's microVM, which starts as a copy of its task's template."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from harbor.environments.base import BaseEnvironment, ExecResult, SandboxBuildFailedError
from harbor.environments.capabilities import (
    EnvironmentCapabilities,
    EnvironmentResourceCapabilities,
)
from harbor.environments.definition import (
    COMPOSE_FILE_NAME,
    require_agent_environment_definition,
    should_use_prebuilt_docker_image,
)
from harbor.environments.options import EnvironmentOptions
from harbor.models.task.config import NetworkMode, NetworkPolicy
from pydantic import Field

import ramet
from ramet._harness.builds import DEFAULT_DISK_MIB, DEFAULT_MEMORY_MIB
from ramet._harness.commands import CANNOT_RUN, run
from ramet.harbor._downloads import download
from ramet.harbor._templates import Recipe, ensure_template


class RametOptions(EnvironmentOptions):
    """What `--ek NAME=VALUE` can set."""

    registry_auth: dict[str, str] = Field(
        default_factory=dict, description="By registry, a variable that holds USER:PASSWORD."
    )
    capacity_timeout: float | None = Field(
        default=None, ge=0, le=3600, description="Seconds to wait for room. Default 60."
    )


class RametEnvironment(BaseEnvironment):
    """Finds its server as `Ramet()` does."""

    options_model = RametOptions
    options: RametOptions

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if kwargs.get("mounts"):
            raise ValueError("A Ramet sandbox cannot mount the host's folders. Use COPY.")
        super().__init__(*args, **kwargs)
        self._client: ramet.AsyncRamet | None = None
        self._creation: asyncio.Task[ramet.AsyncSandbox] | None = None

    @staticmethod
    def type() -> str:
        return "ramet"

    @property
    def capabilities(self) -> EnvironmentCapabilities:
        return EnvironmentCapabilities(
            disable_internet=True,
            dynamic_network_policy=True,
            network_allowlist=True,
            network_allowlist_hostnames=True,
            network_allowlist_wildcard_hostnames=True,
            network_allowlist_ipv4_addresses=True,
            network_allowlist_ipv6_addresses=True,
            network_allowlist_ipv4_cidrs=True,
            network_allowlist_ipv6_cidrs=True,
        )

    @classmethod
    def resource_capabilities(cls) -> EnvironmentResourceCapabilities:
        # The host is overcommitted, so it reserves nothing.
        return EnvironmentResourceCapabilities(cpu_limit=True, memory_limit=True)

    @classmethod
    def preflight(cls, kwargs: dict[str, Any] | None = None) -> None:
        super().preflight(kwargs)
        try:
            with ramet.Ramet() as client:
                client.templates()
        except ramet.RametError as error:
            raise SystemExit(f"Cannot use Ramet: {error}") from None

    @property
    def sandbox(self) -> ramet.AsyncSandbox:
        """For what Harbor has no call for, such as `fork`, `snapshot` and `expose`."""
        if self._creation is None or not self._creation.done():
            raise RuntimeError("The environment has not been started.")
        return self._creation.result()

    def _validate_definition(self) -> None:
        if (compose := self.environment_dir / COMPOSE_FILE_NAME).exists():
            raise ValueError(f"A Ramet sandbox is one machine, so it cannot run {compose}.")
        require_agent_environment_definition(
            self.environment_dir, docker_image=self.task_env_config.docker_image
        )

    async def start(self, force_build: bool) -> None:
        await self.stop(delete=True)
        self._client = client = ramet.AsyncRamet()
        recipe = await asyncio.to_thread(self._recipe, force_build)
        try:
            template = await ensure_template(
                client, recipe, self.options.registry_auth, self.logger.debug, force=force_build
            )
        except ramet.BuildFailed as error:
            raise SandboxBuildFailedError(str(error)) from error
        labels = {"harbor.task": self.environment_name, "harbor.session": self.session_id}
        creating = client.sandbox(
            template,
            labels={"harness": "harbor", **labels},
            egress=_egress(self.network_policy),
            capacity_timeout=self.options.capacity_timeout,
        )
        # The server would finish a cancelled create, so `stop` must learn its outcome.
        self._creation = asyncio.create_task(creating)
        await asyncio.shield(self._creation)
        folders = self._mount_targets(writable_only=True)
        if workdir := self.task_env_config.workdir:
            await self.sandbox.exec(["mkdir", "-p", "--", workdir], cwd="/", user="0", check=True)
        if (made := await self.ensure_dirs(folders)) and made.return_code != 0:
            raise RuntimeError(f"Cannot make Harbor's folders, which needs bash: {made.stderr}")
        await self._upload_environment_dir_after_start()

    async def stop(self, delete: bool) -> None:
        """Without `delete` the sandbox is paused. The template stays either way."""
        client, creation = self._client, self._creation
        self._client = self._creation = None
        if client is None:
            return
        async with client:
            sandbox = None
            # `start` has raised the error of a create that failed.
            with suppress(ramet.RametError):
                sandbox = None if creation is None else await creation
            if sandbox is not None and delete:
                await sandbox.destroy()
            elif sandbox is not None:
                await sandbox.pause()
                self.logger.info(f"Kept the sandbox, paused: ramet resume {sandbox.sandbox_id}")

    async def exec(
        self,
        command: str,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        timeout_sec: int | None = None,
        user: str | int | None = None,
    ) -> ExecResult:
        chosen, listener = self._resolve_user(user), self._output_callback()
        try:
            result = await run(
                self.sandbox,
                ["bash", "-c", command],
                cwd=cwd or self.task_env_config.workdir,
                env=self._merge_env(env),
                user=None if chosen is None else str(chosen),
                seconds=timeout_sec or None,
                on_output=None if listener is None else lambda it: listener(it.text, it.stream),
            )
        except (ramet.InvalidRequest, ramet.FileNotFound) as error:
            # As `docker exec` reports an unknown user or folder.
            return ExecResult(stdout="", stderr=f"{error}\n", return_code=CANNOT_RUN)
        if result.timed_out:
            # Not TimeoutError, which Harbor would take for the end of the agent's own time.
            raise RuntimeError(f"Command timed out after {timeout_sec} seconds")
        return ExecResult(stdout=result.stdout, stderr=result.stderr, return_code=result.exit_code)

    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        await self.sandbox.upload(source_path, target_path)

    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        await self.sandbox.upload(source_dir, target_dir)

    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        await download(self.sandbox, source_path, Path(target_path))

    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        await download(self.sandbox, source_dir, Path(target_dir))

    async def attach(self) -> None:
        os.execvp("ramet", ["ramet", "shell", self.sandbox.sandbox_id])

    async def _apply_network_policy(self, network_policy: NetworkPolicy) -> None:
        await self.sandbox.update(egress=_egress(network_policy))

    def _recipe(self, force_build: bool) -> Recipe:
        image = self.task_env_config.docker_image
        is_prebuilt = should_use_prebuilt_docker_image(
            self.environment_dir, docker_image=image, force_build=force_build
        )
        return Recipe(
            task=self.environment_name,
            folder=self.environment_dir,
            content_id=self.environment_id,
            image=image if is_prebuilt else None,
            vcpus=int(self._effective_cpus or 1),
            memory_mib=self._effective_memory_mb or DEFAULT_MEMORY_MIB,
            disk_mib=self._effective_storage_mb or DEFAULT_DISK_MIB,
        )


def _egress(policy: NetworkPolicy) -> ramet.Egress:
    if policy.network_mode == NetworkMode.PUBLIC:
        return ramet.Egress.OPEN
    is_list = policy.network_mode == NetworkMode.ALLOWLIST
    return ramet.Egress(allow=policy.allowed_hosts if is_list else [])
