# Generated from _async/client.py by generate_sync.py. Do not edit.
"""The entry point."""

from __future__ import annotations

import builtins
from collections.abc import Mapping
from typing import TYPE_CHECKING, overload

import httpx

from ramet import _calls, _gateway_headers, _guest, _settings
from ramet._egress import Egress
from ramet._exchange import Server
from ramet._records import Snapshot
from ramet._secrets import Secret
from ramet._sync.connection import Connection
from ramet._sync.durable import DurableWork
from ramet._sync.sandbox import Sandbox, SandboxList, start_sandboxes
from ramet._sync.templates import Templates, attached
from ramet._sync.tenant import Tenant

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ramet._options import RestoreOptions


class Ramet(DurableWork, Templates, Tenant):
    """A client of one Ramet server, which any number of threads may share.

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
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        settings = _settings.load(url, api_key)
        self._server = Server(settings, _gateway_headers.load(headers), retry_timeout)
        self._connection = Connection(self._server, transport)

    def sandbox(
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
    ) -> Sandbox:
        """Starts a sandbox and returns once it runs. Leaving `with` destroys it.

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
        return (start_sandboxes(self._connection, call))[0]

    def get(self, id_or_name: str) -> Sandbox:
        """Finds a sandbox by its id, or a live one by name. Leaving `with` leaves it alive.

        Raises:
            SandboxNotFound: There is none.
        """
        handle = self._connection.send(_calls.get(id_or_name))
        return Sandbox(self._connection, handle, owned=False)

    def current(self) -> Sandbox:
        """Returns the sandbox that this program runs in, as `get` would. It needs `api_access`.

        A fork has another id, so ask again after one.

        Raises:
            InvalidRequest: This program does not run in a sandbox.
        """
        return self.get(_guest.sandbox_id())

    def list(
        self,
        labels: Mapping[str, str] | None = None,
        *,
        state: str | None = None,
        parent_id: str | None = None,
    ) -> builtins.list[Sandbox]:
        """Returns every sandbox that matches all the filters, as `get` would.

        Args:
            labels: Those that have all of these.
            state: Those in this state. Destroyed ones are listed only when asked for.
            parent_id: Those forked directly from this sandbox.
        """
        call = _calls.sandboxes(labels, state=state, parent_id=parent_id)
        handles = self._connection.all_pages(call)
        return [Sandbox(self._connection, handle, owned=False) for handle in handles]

    @overload
    def restore(
        self, snapshot_id: str | Snapshot, n: None = None, **options: Unpack[RestoreOptions]
    ) -> Sandbox: ...

    @overload
    def restore(
        self, snapshot_id: str | Snapshot, n: int, **options: Unpack[RestoreOptions]
    ) -> SandboxList: ...

    def restore(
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
    ) -> Sandbox | SandboxList:
        """Starts a new sandbox from a snapshot, or a list of `n`, as `Sandbox.fork` does.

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
        restored = start_sandboxes(self._connection, call)
        return restored[0] if n is None else restored

    def get_snapshot(self, snapshot_id: str | Snapshot) -> Snapshot:
        """Finds a snapshot by its id, or raises `SnapshotNotFound`."""
        found = self._connection.send(_calls.get_snapshot(snapshot_id))
        return attached(self._connection, found)

    def snapshots(
        self, *, sandbox_id: str | None = None, name: str | None = None
    ) -> builtins.list[Snapshot]:
        """Returns every snapshot, or those of one sandbox or with one name."""
        found = self._connection.all_pages(_calls.snapshots(sandbox_id=sandbox_id, name=name))
        return [attached(self._connection, each) for each in found]

    def delete_snapshot(
        self, snapshot_id: str | Snapshot, *, idempotency_key: str | None = None
    ) -> None:
        """Deletes a snapshot, and nothing that was made from it. Twice is fine."""
        call = _calls.delete_snapshot(snapshot_id, idempotency_key)
        self._connection.complete_removal(call, "deletion")

    def close(self) -> None:
        """Closes the connections, as leaving `with` does. Sandboxes run on."""
        self._connection.close()

    def __enter__(self) -> Ramet:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Ramet({self._server.url!r})"
