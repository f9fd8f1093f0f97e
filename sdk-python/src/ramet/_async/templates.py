"""The client's calls for templates, and one build."""

from __future__ import annotations

import math
import os
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from ramet import _arguments, _template_calls
from ramet._async import runtime
from ramet._async.connection import AsyncConnection
from ramet._egress import Egress
from ramet._errors import NotFound
from ramet._records import Snapshot, Template
from ramet._secrets import Secret
from ramet._template_records import TemplateBuildInfo

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ramet._options import BuildOptions


class AsyncTemplateBuild:
    """From `AsyncRamet.start_template_build`. It runs on the server, with or without you."""

    def __init__(self, connection: AsyncConnection, build_id: str) -> None:
        self._connection = connection
        self._id = build_id

    @property
    def build_id(self) -> str:
        """Finds it again, from any program."""
        return self._id

    async def info(self) -> TemplateBuildInfo:
        """Fetches the state."""
        return await self._connection.send(_template_calls.get_build(self._id))

    async def logs(self) -> AsyncIterator[str]:
        """Yields the log from its start, in pieces as they come, until the build has ended."""
        page = _template_calls.LogPage([], 0, ended=False)
        while not page.ended:
            page = await self._connection.poll(
                partial(_template_calls.logs, self._id, page.last_sequence),
                lambda page: page.ended or bool(page.texts),
            )
            for text in page.texts:
                yield text

    async def result(self, timeout: float | None = None) -> Template:
        """Waits for the end, and returns the template that now has its name.

        Raises:
            BuildFailed: The message has the Dockerfile's line and the cause.
            Conflict: It was cancelled.
            TimedOut: It has not ended within `timeout` seconds, and goes on.
        """
        limit = math.inf if timeout is None else _arguments.seconds("timeout", timeout)
        info = await self._end(limit)
        if info.error is not None:
            raise info.error
        for template in await self._connection.send(_template_calls.templates()):
            if template.name == info.name:
                return template
        raise NotFound(f"The template {info.name} was built, and has since been deleted.")

    async def cancel(self, *, idempotency_key: str | None = None) -> None:
        """Stops it, and returns once its sandboxes are gone. One that has ended stays as it is."""
        await self._connection.send(_template_calls.cancel(self._id, idempotency_key))
        await self._end(math.inf)

    async def _end(self, timeout_seconds: float) -> TemplateBuildInfo:
        call = partial(_template_calls.get_build, self._id)
        return await self._connection.poll(call, lambda it: it.state != "running", timeout_seconds)

    def __repr__(self) -> str:
        return f"<AsyncTemplateBuild {self._id}>"


class AsyncTemplates:
    _connection: AsyncConnection

    async def templates(self) -> list[Template]:
        """Returns the templates that a sandbox can start from."""
        return await self._connection.send(_template_calls.templates())

    async def build_template(
        self,
        name: str,
        dockerfile: str | os.PathLike[str] | None = None,
        context: str | os.PathLike[str] | None = None,
        image: str | os.PathLike[str] | None = None,
        *,
        on_log: Callable[[str], object] | None = None,
        **options: Unpack[BuildOptions],
    ) -> Template:
        """As `start_template_build`, and then waits for its `result`.

        Args:
            on_log: Is called with each piece of the log.
        """
        _arguments.optional(_arguments.callback, "on_log", on_log)
        build = await self.start_template_build(name, dockerfile, context, image, **options)
        if on_log is not None:
            async for text in build.logs():
                await runtime.notify(on_log, text)
        return await build.result()

    async def start_template_build(
        self,
        name: str,
        dockerfile: str | os.PathLike[str] | None = None,
        context: str | os.PathLike[str] | None = None,
        image: str | os.PathLike[str] | None = None,
        *,
        build_args: Mapping[str, str] | None = None,
        target: str | None = None,
        registry_auth: Mapping[str, tuple[str, str] | str] | None = None,
        start: str | Sequence[str] | None = None,
        ready: str | Sequence[str] | None = None,
        ready_timeout: float | None = None,
        vcpus: int | None = None,
        memory_mib: int | None = None,
        disk_mib: int | None = None,
        egress: Egress | None = None,
        secrets: Mapping[str, Secret | str] | None = None,
        no_cache: bool | None = None,
        timeout: float | None = None,
        idempotency_key: str | None = None,
    ) -> AsyncTemplateBuild:
        """Starts to build a template. The name points to it once that has succeeded.

        Args:
            name: A new name, or one of your own templates'.
            dockerfile: Its path. Default: the file `Dockerfile` in the context.
            context: The folder that `COPY` reads. Default: the Dockerfile's.
            image: In place of a Dockerfile: an image's name, or the path of its archive.
            build_args: Values for `ARG`.
            target: The stage to build. Default the last.
            registry_auth: By registry, `(username, password)` or an id from `store_secret`.
            start: A command that is captured running.
            ready: A command that is repeated until it succeeds, before the capture.
            ready_timeout: Seconds for that. Default 120.
            vcpus: With the next two, the size of the build and of the template's sandboxes.
            memory_mib: Default 512.
            disk_mib: Default 4096.
            egress: What the build may connect to. The template does not keep it.
            secrets: As for `AsyncRamet.sandbox`. The template does not keep them.
            no_cache: Do every step again.
            timeout: Seconds for the whole build. Default 7,200.
            idempotency_key: A call that repeats it gets the same build.
        """
        options = {
            "build_args": build_args,
            "target": target,
            "start": start,
            "ready": ready,
            "ready_timeout": ready_timeout,
            "vcpus": vcpus,
            "memory_mib": memory_mib,
            "disk_mib": disk_mib,
            "egress": egress,
            "secrets": secrets,
            "no_cache": no_cache,
            "timeout": timeout,
        }
        draft = _template_calls.Draft(
            name, dockerfile, context, image, registry_auth, idempotency_key, options
        )
        ids = {field: await self._connection.send(call) for field, call in draft.uploads.items()}
        info = await self._connection.send(draft.call(ids))
        return AsyncTemplateBuild(self._connection, info.build_id)

    async def template_build(self, build_id: str) -> AsyncTemplateBuild:
        """Finds a build by its id, or raises `NotFound`."""
        info = await self._connection.send(_template_calls.get_build(build_id))
        return AsyncTemplateBuild(self._connection, info.build_id)

    async def template_builds(self) -> list[TemplateBuildInfo]:
        """Returns the builds of the last seven days, oldest first."""
        return await self._connection.all_pages(_template_calls.builds())

    async def name_template(
        self, snapshot: str | Snapshot, name: str, *, idempotency_key: str | None = None
    ) -> Template:
        """Makes a snapshot a template, which outlives it."""
        return await _name(self._connection, snapshot, name, idempotency_key)

    async def delete_template(self, name: str, *, idempotency_key: str | None = None) -> None:
        """Deletes one of your templates, and nothing that was made from it."""
        await self._connection.send(_template_calls.delete(name, idempotency_key))

    async def clear_build_cache(self, *, idempotency_key: str | None = None) -> None:
        """Deletes the snapshots that builds keep of their steps. Templates stay."""
        await self._connection.send(_template_calls.clear_cache(idempotency_key))


def attached(connection: AsyncConnection, snapshot: Snapshot) -> Snapshot:
    """Lets its `as_template` reach the server."""
    object.__setattr__(snapshot, "_namer", partial(_name, connection))
    return snapshot


async def _name(connection: AsyncConnection, saved: object, name: str, key: str | None) -> Template:
    return await connection.send(_template_calls.name_snapshot(saved, name, key))
