"""The entry point."""

from __future__ import annotations

import builtins
from collections.abc import Mapping
from typing import TYPE_CHECKING, overload

import httpx

from ramet import _calls, _gateway_headers, _guest, _settings
from ramet._async.connection import AsyncConnection
from ramet._async.durable import AsyncDurableWork
from ramet._async.runtime import enterable
from ramet._async.sandbox import AsyncSandbox, AsyncSandboxList, start_sandboxes
from ramet._async.templates import AsyncTemplates, attached
from ramet._async.tenant import AsyncTenant
from ramet._egress import Egress
from ramet._exchange import Server
from ramet._records import Snapshot
from ramet._secrets import Secret

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ramet._options import RestoreOptions


class AsyncRamet(AsyncDurableWork, AsyncTemplates, AsyncTenant):
    """A client of one Ramet server, which any number of tasks may share.

    Args:
        url: The server. Default: `RAMET_URL`, then `$RAMET_HOME/client.env`.
        api_key: An API key or a sandbox's token. Default: `RAMET_API_KEY`, then that file,
            if the URL is the file's.
        headers: Sent with every request, for a gateway that guards the server. Default:
            `RAMET_HEADERS`, with one `Name: value` on each line.
        retry_timeout: For how many seconds a call is repeated after the latest break in
            service, or waits out a rate limit. 0 turns retries off. A server that this client
            never reached gets none.
        transport: Replaces the network, for tests or for custom TLS. Closed with the client.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        api_key: str | None = None,
        headers: Mapping[str, str] | None = None,
        retry_timeout: float = 120,
        transport: httpx.AsyncBaseTransport | None = None,
    ) -> None:
        settings = _settings.load(url, api_key)
        self._server = Server(settings, _gateway_headers.load(headers), retry_timeout)
        self._connection = AsyncConnection(self._server, transport)

    @enterable
    async def sandbox(
        self,
        template: str = "base",
        *,
        vcpus: int | None = None,
        memory_mib: int | None = None,
        disk_mib: int | None = None,
        name: str | None = None,
        env: Mapping[str, str] | None = None,
        labels: Mapping[str, str] | None = None,
        idle_timeout: float | None = None,
        max_lifetime: float | None = None,
        auto_resume: bool | None = None,
        egress: Egress | None = None,
        secrets: Mapping[str, Secret | str] | None = None,
        api_access: bool | None = None,
        capacity_timeout: float | None = None,
        idempotency_key: str | None = None,
    ) -> AsyncSandbox:
        """Starts a sandbox and returns once it runs. Leaving `async with` destroys it.

        The first use of a built-in template at each size builds it, which can take minutes.

        Args:
            template: One of `templates()`. One of your own has the sizes that it was made with.
            vcpus: Default 1.
            memory_mib: Default 512.
            disk_mib: Default 4096.
            name: Unique among live sandboxes, for `get`.
            env: Variables for every command.
            labels: For `list` to filter by.
            idle_timeout: Seconds without a command or a file call after which it pauses.
                Default 900; 0 is never.
            max_lifetime: Seconds of running after which it is destroyed. Default 0, never.
            auto_resume: Whether a command or a file call resumes it, or raises `SandboxPaused`.
                By default it resumes only from a pause that the default `idle_timeout` made.
            egress: What it may connect to. Default `Egress.OPEN`, the public internet.
            secrets: Variable names, each with a `Secret` or an id from `store_secret`. The
                variable holds a placeholder.
            api_access: Lets programs in it call the API with the rights of its own token.
            capacity_timeout: Seconds to wait for room on the host. Default 60.
            idempotency_key: A call that repeats it gets the same sandbox.

        Raises:
            CapacityExceeded: There was no room in time.
            Conflict: The name is taken.
            QuotaExceeded: The tenant has no quota left for it.
        """
        call = _calls.create(
            idempotency_key,
            template=template,
            vcpus=vcpus,
            memory_mib=memory_mib,
            disk_mib=disk_mib,
            name=name,
            env=env,
            labels=labels,
            idle_timeout=idle_timeout,
            max_lifetime=max_lifetime,
            auto_resume=auto_resume,
            egress=egress,
            secrets=secrets,
            api_access=api_access,
            capacity_timeout=capacity_timeout,
        )
        return (await start_sandboxes(self._connection, call))[0]

    async def get(self, id_or_name: str) -> AsyncSandbox:
        """Finds a sandbox by its id, or a live one by name. Leaving `async with` leaves it alive.

        Raises:
            SandboxNotFound: There is none.
        """
        handle = await self._connection.send(_calls.get(id_or_name))
        return AsyncSandbox(self._connection, handle, owned=False)

    async def current(self) -> AsyncSandbox:
        """Returns the sandbox that this program runs in, as `get` would. It needs `api_access`.

        A fork has another id, so ask again after one.

        Raises:
            InvalidRequest: This program does not run in a sandbox.
        """
        return await self.get(_guest.sandbox_id())

    async def list(
        self,
        labels: Mapping[str, str] | None = None,
        *,
        state: str | None = None,
        parent_id: str | None = None,
    ) -> builtins.list[AsyncSandbox]:
        """Returns every sandbox that matches all the filters, as `get` would.

        Args:
            labels: Those that have all of these.
            state: Those in this state. Destroyed ones are listed only when asked for.
            parent_id: Those forked directly from this sandbox.
        """
        call = _calls.sandboxes(labels, state=state, parent_id=parent_id)
        handles = await self._connection.all_pages(call)
        return [AsyncSandbox(self._connection, handle, owned=False) for handle in handles]

    @overload
    @enterable
    async def restore(
        self, snapshot_id: str | Snapshot, n: None = None, **options: Unpack[RestoreOptions]
    ) -> AsyncSandbox: ...

    @overload
    @enterable
    async def restore(
        self, snapshot_id: str | Snapshot, n: int, **options: Unpack[RestoreOptions]
    ) -> AsyncSandboxList: ...

    @enterable
    async def restore(
        self,
        snapshot_id: str | Snapshot,
        n: int | None = None,
        *,
        name: str | None = None,
        env: Mapping[str, str] | None = None,
        labels: Mapping[str, str] | None = None,
        idle_timeout: float | None = None,
        max_lifetime: float | None = None,
        auto_resume: bool | None = None,
        egress: Egress | None = None,
        secrets: Mapping[str, Secret | str] | None = None,
        api_access: bool | None = None,
        capacity_timeout: float | None = None,
        disk_only: bool | None = None,
        idempotency_key: str | None = None,
    ) -> AsyncSandbox | AsyncSandboxList:
        """Starts a new sandbox from a snapshot, or a list of `n`, as `AsyncSandbox.fork` does.

        Args:
            disk_only: Boot the disk afresh, without the memory and the processes.

        Raises:
            SnapshotNotFound: There is none.
            SnapshotUnusable: It is damaged, or this host cannot restore its memory.
        """
        call = _calls.restore(
            snapshot_id,
            1 if n is None else n,
            idempotency_key,
            name=name,
            env=env,
            labels=labels,
            idle_timeout=idle_timeout,
            max_lifetime=max_lifetime,
            auto_resume=auto_resume,
            egress=egress,
            secrets=secrets,
            api_access=api_access,
            capacity_timeout=capacity_timeout,
            disk_only=disk_only,
        )
        restored = await start_sandboxes(self._connection, call)
        return restored[0] if n is None else restored

    async def get_snapshot(self, snapshot_id: str | Snapshot) -> Snapshot:
        """Finds a snapshot by its id, or raises `SnapshotNotFound`."""
        found = await self._connection.send(_calls.get_snapshot(snapshot_id))
        return attached(self._connection, found)

    async def snapshots(
        self, *, sandbox_id: str | None = None, name: str | None = None
    ) -> builtins.list[Snapshot]:
        """Returns every snapshot, or those of one sandbox or with one name."""
        found = await self._connection.all_pages(_calls.snapshots(sandbox_id=sandbox_id, name=name))
        return [attached(self._connection, each) for each in found]

    async def delete_snapshot(
        self, snapshot_id: str | Snapshot, *, idempotency_key: str | None = None
    ) -> None:
        """Deletes a snapshot, and nothing that was made from it. Twice is fine."""
        call = _calls.delete_snapshot(snapshot_id, idempotency_key)
        await self._connection.complete_removal(call, "deletion")

    async def close(self) -> None:
        """Closes the connections, as leaving `async with` does. Sandboxes run on."""
        await self._connection.close()

    async def __aenter__(self) -> AsyncRamet:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    def __repr__(self) -> str:
        return f"AsyncRamet({self._server.url!r})"
