# Generated from _async/tenant.py by generate_sync.py. Do not edit.
"""The client's calls about its whole tenant: usage, quota, the audit log, secrets and keys."""

from collections.abc import Mapping
from datetime import datetime

from ramet import _tenant_calls
from ramet._secrets import Secret
from ramet._sync.connection import Connection
from ramet._tenant_records import AuditEvent, Quota, Usage


class Tenant:
    _connection: Connection

    def usage(
        self,
        *,
        start: datetime | None = None,
        end: datetime | None = None,
        sandbox_id: str | None = None,
        labels: Mapping[str, str] | None = None,
        group_by: str | None = None,
    ) -> Usage:
        """Returns the compute and storage that were used, by destroyed sandboxes too.

        Args:
            start: With a time zone. Default: as far back as the server keeps.
            end: With a time zone. Default: now.
            sandbox_id: Only this sandbox.
            labels: Only sandboxes that have all of these.
            group_by: `"sandbox"` or `"label:KEY"`, which fills `groups`.
        """
        call = _tenant_calls.usage(start, end, labels, sandbox_id=sandbox_id, group_by=group_by)
        return _tenant_calls.joined(self._connection.all_pages(call))

    def quota(self) -> Quota:
        """Returns the tenant's limits, and how much of each it holds now."""
        return self._connection.send(_tenant_calls.quota())

    def audit(self, *, since: datetime | None = None) -> list[AuditEvent]:
        """Returns the audit log, oldest first: all of it, or from a time with a time zone on."""
        return self._connection.all_pages(_tenant_calls.audit(since))

    def store_secret(self, secret: Secret, *, idempotency_key: str | None = None) -> str:
        """Stores a secret, and returns an id that stands for it in `secrets` and in workflows.

        One that nothing refers to is erased after 7 days.
        """
        return self._connection.send(_tenant_calls.store_secret(secret, idempotency_key))

    def rotate_signing_key(
        self, *, grace: float | None = None, idempotency_key: str | None = None
    ) -> None:
        """Revokes every sandbox token of the tenant. `get` then gives a sandbox's new `token`.

        Args:
            grace: Seconds for which the older tokens still work. Default 0.
        """
        self._connection.send(_tenant_calls.rotate_signing_key(grace, idempotency_key))
