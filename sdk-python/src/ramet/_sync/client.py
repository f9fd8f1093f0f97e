# Generated from _async/client.py by generate_sync.py. Do not edit.
"""The entry point."""

from __future__ import annotations

import builtins
from collections.abc import Mapping

import httpx

from ramet import _calls, _settings
from ramet._exchange import Server
from ramet._records import Template
from ramet._sync.connection import Connection
from ramet._sync.sandbox import Sandbox


class Ramet:
    """A client of one Ramet server, which any number of threads may share.

    Args:
        url: The server. Default: `RAMET_URL`, then `$RAMET_HOME/client.env`.
        api_key: An API key or a sandbox's token. Default: `RAMET_API_KEY`, then that file,
            if the URL is the file's.
        retry_timeout: For how many seconds a call is repeated after the latest break in
            service. 0 turns retries off. A server that this client never reached gets none.
        transport: Replaces the network, for tests or for custom TLS. Closed with the client.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        api_key: str | None = None,
        retry_timeout: float = 120,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self._server = Server(_settings.load(url, api_key), retry_timeout)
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
        capacity_timeout: float | None = None,
        idempotency_key: str | None = None,
    ) -> Sandbox:
        """Starts a sandbox and returns once it runs. Leaving `with` destroys it.

        The first use of a template at each size builds it, which can take minutes.

        Args:
            template: One of `templates()`.
            vcpus: Default 1.
            memory_mib: Default 512.
            disk_mib: Default 4096.
            name: Unique among live sandboxes, for `get`.
            env: Variables for every command.
            labels: For `list` to filter by.
            capacity_timeout: Seconds to wait for room on the host. Default 60.
            idempotency_key: A call that repeats it gets the same sandbox.

        Raises:
            CapacityExceeded: There was no room in time.
            Conflict: The name is taken.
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
            capacity_timeout=capacity_timeout,
        )
        handles = self._connection.complete(call)
        return Sandbox(self._connection, handles[0], owned=True)

    def get(self, id_or_name: str) -> Sandbox:
        """Finds a sandbox by its id, or a live one by name. Leaving `with` leaves it alive.

        Raises:
            SandboxNotFound: There is none.
        """
        handle = self._connection.send(_calls.get(id_or_name))
        return Sandbox(self._connection, handle, owned=False)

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
        found: builtins.list[Sandbox] = []
        cursor = None
        while True:
            call = _calls.list_page(labels, cursor, state=state, parent_id=parent_id)
            page = self._connection.send(call)
            found += (Sandbox(self._connection, each, owned=False) for each in page.sandboxes)
            cursor = page.next_cursor
            if cursor is None:
                return found

    def templates(self) -> builtins.list[Template]:
        """Returns the templates that a sandbox can start from."""
        return self._connection.send(_calls.templates())

    def close(self) -> None:
        """Closes the connections, as leaving `with` does. Sandboxes run on."""
        self._connection.close()

    def __enter__(self) -> Ramet:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Ramet({self._server.url!r})"
