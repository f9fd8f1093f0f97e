# Generated from _async/access.py by generate_sync.py. Do not edit.
"""The ways into one sandbox, and its stopped attempts at a way out."""

from collections.abc import Iterable

from ramet import _calls
from ramet._answers import Handle
from ramet._sandbox_records import Denial, Preview, SandboxToken
from ramet._sync.connection import Connection


class SandboxAccess:
    _connection: Connection
    _handle: Handle

    def denials(self) -> list[Denial]:
        """Returns the destinations that this sandbox has lately been kept from, latest first."""
        return self._connection.send(_calls.denials(self._handle.sandbox_id))

    def expose(
        self,
        port: int,
        public: bool = False,
        wake: bool = False,
        *,
        idempotency_key: str | None = None,
    ) -> Preview:
        """Gives a port a `url` that a browser can open as it is. Forks do not inherit it.

        Args:
            port: Of an HTTP server in the guest, which may listen on localhost alone.
            public: Needs no credential. Otherwise the URL carries one, so share it with care.
            wake: A request resumes the sandbox if it is paused.
        """
        sandbox_id = self._handle.sandbox_id
        call = _calls.expose(sandbox_id, port, idempotency_key, public=public, wake=wake)
        return self._connection.send(call)

    def unexpose(self, port: int, *, idempotency_key: str | None = None) -> None:
        """Revokes a port's URL. Twice is fine."""
        self._connection.send(_calls.unexpose(self._handle.sandbox_id, port, idempotency_key))

    def previews(self) -> list[Preview]:
        """Returns the ports that are exposed."""
        return self._connection.send(_calls.previews(self._handle.sandbox_id))

    def issue_token(
        self,
        scopes: Iterable[str] | None = None,
        expires_in: float | None = None,
        *,
        idempotency_key: str | None = None,
    ) -> SandboxToken:
        """Makes a credential that expires, for this sandbox and not its forks.

        Args:
            scopes: Some of `info`, `exec`, `files`, `fork` and `preview`. Default: all but
                `preview`. `get` needs `info`.
            expires_in: Seconds. Default 3600.
        """
        sandbox_id = self._handle.sandbox_id
        call = _calls.issue_token(sandbox_id, idempotency_key, scopes=scopes, expires_in=expires_in)
        return self._connection.send(call)
