"""The sandbox that is set up once, and then stays paused while samples fork from it."""

import logging
import os
import posixpath
from contextlib import suppress
from typing import Literal
from uuid import uuid4

import anyio.lowlevel

from ramet import AsyncRamet, AsyncSandbox, CommandFailed, Egress, NotFound, Secret
from ramet._async.runtime import run_all, uncancellable
from ramet._harness import builds
from ramet._harness.commands import TOOL_ENV, run
from ramet.inspect_ai._config import RametConfig

HARNESS_LABEL = {"harness": "inspect"}

_DESTROYS_AT_ONCE = 16
_log = logging.getLogger(__name__)


class Origin:
    """Every sandbox of one origin has its label, so a clean-up finds those that nobody holds."""

    _sandbox: AsyncSandbox

    def __init__(self, config: RametConfig) -> None:
        self.config = config
        self._id = uuid4().hex
        self._label = {"inspect.origin": self._id}
        self._client = AsyncRamet()

    async def prepare(self) -> None:
        """Leaves nothing behind if it fails."""
        try:
            await self._start()
            await self._set_up()
            await self._sandbox.pause()
        except BaseException:
            try:
                await self.close(keep_samples=False)
            except Exception as error:
                _log.debug("Cannot clean up after the failed set-up: %s", error)
            raise

    async def fork(self, task: str, sample: str) -> AsyncSandbox:
        # The server would finish a cancelled fork, perhaps after the clean-up has looked for it.
        with uncancellable():
            fork = await self._sandbox.fork(
                labels={"inspect.task": task[:256], "inspect.sample": sample[:256]},
                egress=_egress(self.config.egress),
                capacity_timeout=self.config.capacity_timeout,
            )
        return fork  # noqa: RET504 - mypy takes the scope for one that may swallow an error.

    async def close(self, *, keep_samples: bool) -> list[str]:
        """Returns the ids of the samples' sandboxes that it has kept."""
        with uncancellable():
            async with self._client:
                found = await self._client.list(self._label)
                kept = [
                    it for it in found if keep_samples and it.sandbox_id != self._sandbox.sandbox_id
                ]
                await destroy_all([it for it in found if it not in kept])
        return [sandbox.sandbox_id for sandbox in kept]

    async def _start(self) -> None:
        config, secrets = self.config, _secrets(self.config)
        if config.image is None and config.dockerfile is None:
            await self._create(config.template or "python", secrets)
            return
        # The name is this run's alone. The server's cache of steps is what later runs reuse.
        name = f"inspect-{self._id}"
        try:
            await self._build(name)
            await self._create(name, secrets)
        finally:
            with uncancellable(), suppress(NotFound):
                await self._client.delete_template(name)

    async def _build(self, name: str) -> None:
        config = self.config
        with uncancellable():
            build = await self._client.start_template_build(
                name,
                config.dockerfile,
                config.context,
                config.image,
                build_args=config.build_args or None,
                registry_auth=builds.logins(config.registry_auth),
                vcpus=config.vcpus,
                memory_mib=config.memory_mib or builds.DEFAULT_MEMORY_MIB,
                disk_mib=config.disk_mib or builds.DEFAULT_DISK_MIB,
            )
        await builds.finish(build, _log.info)

    async def _create(self, template: str, secrets: dict[str, Secret]) -> None:
        config = self.config
        await anyio.lowlevel.checkpoint()
        with uncancellable():
            self._sandbox = await self._client.sandbox(
                template,
                vcpus=config.vcpus,
                memory_mib=config.memory_mib,
                disk_mib=config.disk_mib,
                env=config.env,
                labels=HARNESS_LABEL | self._label,
                egress=_egress(config.setup_egress),
                secrets=secrets or None,
                capacity_timeout=config.capacity_timeout,
            )

    async def _set_up(self) -> None:
        config, sandbox = self.config, self._sandbox
        if config.cwd is not None:
            await sandbox.exec(["mkdir", "-p", config.cwd], env=TOOL_ENV, user="0", check=True)
        for remote, local in config.files.items():
            await sandbox.upload(local, posixpath.join(config.cwd or "", remote))
        if config.setup is None:
            return
        result = await run(
            sandbox,
            ["/bin/sh", "-ec", config.setup],
            cwd=config.cwd,
            user=config.setup_user or config.user,
            seconds=config.setup_timeout,
        )
        if result.exit_code != 0:
            raise RuntimeError(f"The sandbox's setup failed. {CommandFailed(result)}")


async def destroy_all(sandboxes: list[AsyncSandbox]) -> None:
    await run_all([sandbox.destroy for sandbox in sandboxes], _DESTROYS_AT_ONCE)


def _egress(rules: Literal["open"] | list[str]) -> Egress:
    return Egress.OPEN if rules == "open" else Egress(allow=rules)


def _secrets(config: RametConfig) -> dict[str, Secret]:
    if missing := [name for name in config.secrets if not os.environ.get(name)]:
        raise ValueError(f"The sandbox's secrets need these variables: {', '.join(missing)}.")
    return {name: Secret(os.environ[name], hosts=hosts) for name, hosts in config.secrets.items()}
