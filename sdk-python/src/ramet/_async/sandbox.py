"""One sandbox, and several from one fork."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, overload

from ramet import _arguments, _calls
from ramet._answers import Handle, Operation
from ramet._async import runtime
from ramet._async.access import AsyncSandboxAccess
from ramet._async.commands import AsyncSandboxCommands
from ramet._async.connection import AsyncConnection
from ramet._async.files import AsyncSandboxFiles
from ramet._async.interpreter import AsyncSandboxInterpreter
from ramet._async.runtime import enterable
from ramet._async.templates import attached
from ramet._call import Call
from ramet._egress import Egress
from ramet._errors import SnapshotNotFound
from ramet._records import Snapshot
from ramet._sandbox_records import SandboxInfo
from ramet._secrets import Secret

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ramet._options import ForkOptions

_DESTROYS_AT_ONCE = 16


class AsyncSandbox(
    AsyncSandboxAccess, AsyncSandboxCommands, AsyncSandboxFiles, AsyncSandboxInterpreter
):
    """A microVM, from `AsyncRamet.sandbox`, `restore`, `get`, `list` or a `fork`.

    Leaving `async with` destroys one that `sandbox`, `fork` or `restore` returned, and never
    its forks or snapshots.
    """

    def __init__(self, connection: AsyncConnection, handle: Handle, *, owned: bool) -> None:
        self._connection = connection
        self._handle = handle
        self._owned = owned

    @property
    def sandbox_id(self) -> str:
        """Never reused. It is also the guest's hostname."""
        return self._handle.sandbox_id

    @property
    def token(self) -> str:
        """An `api_key` that allows info, exec, files and fork on this sandbox alone."""
        return self._handle.token

    async def info(self) -> SandboxInfo:
        """Fetches the state, sizes and memory use. It works on a destroyed sandbox too."""
        return await self._connection.send(_calls.info(self.sandbox_id))

    @overload
    @enterable
    async def fork(self, n: None = None, **options: Unpack[ForkOptions]) -> AsyncSandbox: ...

    @overload
    @enterable
    async def fork(self, n: int, **options: Unpack[ForkOptions]) -> AsyncSandboxList: ...

    @enterable
    async def fork(
        self,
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
        idempotency_key: str | None = None,
    ) -> AsyncSandbox | AsyncSandboxList:
        """Copies this sandbox as it is: memory, processes and disk. A paused one stays paused.

        Either every fork starts or none does, and this sandbox is unchanged in both cases.
        Leaving `async with` destroys what was returned.

        Args:
            n: Return a list of this many, 1 to 1,000, all from the same instant.
            name: For a single fork. Names are not inherited. Not with a sandbox's token.
            env: Laid over the inherited variables, for commands started later.
            labels: Laid over the inherited labels. Not with a sandbox's token.
            idle_timeout: As for `AsyncRamet.sandbox`. Inherited, as are the next two.
            max_lifetime: Counted from the fork.
            auto_resume: As for `AsyncRamet.sandbox`.
            egress: Replaces the inherited one, as do the next two. None of them can be given
                with a sandbox's token.
            secrets: `{}` leaves the fork with none.
            api_access: As for `AsyncRamet.sandbox`.
            capacity_timeout: Seconds to wait for room on the host. Default 60.
            idempotency_key: A call that repeats it gets the same forks.

        Raises:
            CapacityExceeded: There was no room in time.
        """
        call = _calls.fork(
            self.sandbox_id,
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
        )
        forks = await start_sandboxes(self._connection, call)
        return forks[0] if n is None else forks

    async def snapshot(
        self, name: str | None = None, *, idempotency_key: str | None = None
    ) -> Snapshot:
        """Stores memory, processes and disk, durably on return. The sandbox stays as it is.

        Args:
            name: For `snapshots` to filter by. It need not be unique.
            idempotency_key: A call that repeats it gets the same snapshot.
        """
        call = _calls.snapshot(self.sandbox_id, name, idempotency_key)
        made = (await self._connection.complete(call)).snapshot
        if made is None:
            raise SnapshotNotFound("The snapshot was taken, and has since been deleted.")
        return attached(self._connection, made)

    async def rollback(
        self,
        snapshot_id: str | Snapshot,
        *,
        disk_only: bool | None = None,
        capacity_timeout: float | None = None,
        idempotency_key: str | None = None,
    ) -> None:
        """Puts a running, paused or failed sandbox back to a snapshot, and leaves it running.

        It keeps its id and token. The options are those of `AsyncRamet.restore`.
        """
        saved = _arguments.snapshot_id("snapshot_id", snapshot_id)
        await self._change_state(
            "rollback",
            idempotency_key,
            snapshot_id=saved,
            disk_only=disk_only,
            capacity_timeout=capacity_timeout,
        )

    async def pause(self, *, idempotency_key: str | None = None) -> None:
        """Stores the sandbox, durably on return, and frees its process and RAM. Twice is fine."""
        await self._change_state("pause", idempotency_key)

    async def resume(
        self,
        *,
        disk_only: bool | None = None,
        capacity_timeout: float | None = None,
        idempotency_key: str | None = None,
    ) -> None:
        """Lets a paused sandbox go on from where it was. Twice is fine.

        The options are those of `AsyncRamet.restore`.
        """
        await self._change_state(
            "resume", idempotency_key, disk_only=disk_only, capacity_timeout=capacity_timeout
        )

    async def update(
        self,
        labels: Mapping[str, str] | None = None,
        *,
        idle_timeout: float | None = None,
        egress: Egress | None = None,
        secrets: Mapping[str, Secret | str] | None = None,
        api_access: bool | None = None,
        idempotency_key: str | None = None,
    ) -> None:
        """Changes what is given, and returns once that is in force.

        `labels`, `egress` and `secrets` each replace the whole. An `idle_timeout` of 0 is none.
        """
        call = _calls.update(
            self.sandbox_id,
            idempotency_key,
            labels=labels,
            idle_timeout=idle_timeout,
            egress=egress,
            secrets=secrets,
            api_access=api_access,
        )
        await self._connection.send(call)

    async def destroy(self, *, idempotency_key: str | None = None) -> None:
        """Ends the sandbox and frees all it holds, in any state. Twice is fine.

        Raises:
            Unavailable: It was not confirmed in `retry_timeout`. Once recorded, it will finish.
        """
        call = _calls.destroy(self.sandbox_id, idempotency_key)
        await self._connection.complete_removal(call, "destroy")

    async def _change_state(self, verb: str, key: str | None, **options: object) -> None:
        await self._connection.complete(_calls.change_state(self.sandbox_id, verb, key, **options))

    async def __aenter__(self) -> AsyncSandbox:
        return self

    async def __aexit__(self, *error: object) -> None:
        if self._owned:
            with runtime.uncancellable():
                await self.destroy()

    def __repr__(self) -> str:
        return f"<AsyncSandbox {self.sandbox_id}>"


class AsyncSandboxList(list[AsyncSandbox]):
    """The result of `fork(n)` or `restore(snapshot_id, n)`.

    Leaving `async with` destroys every sandbox that is still in the list, even if destroying
    one of them fails, and then raises the first failure. Remove a sandbox to keep it.
    """

    async def __aenter__(self) -> AsyncSandboxList:
        return self

    async def __aexit__(self, *error: object) -> None:
        with runtime.uncancellable():
            await runtime.run_all([sandbox.destroy for sandbox in self], _DESTROYS_AT_ONCE)


async def start_sandboxes(connection: AsyncConnection, call: Call[Operation]) -> AsyncSandboxList:
    handles = (await connection.complete(call)).sandboxes
    return AsyncSandboxList(AsyncSandbox(connection, handle, owned=True) for handle in handles)
