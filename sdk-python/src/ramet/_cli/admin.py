"""The operator's commands for tenants and their keys."""

from typing import Any

import click

from ramet import _settings
from ramet._arguments import idempotency_key, path_segment
from ramet._call import Call, listing
from ramet._cli.printing import json_option, show, show_table
from ramet._errors import Unauthorized
from ramet._sync.client import Ramet
from ramet._sync.connection import Connection

_TENANTS = "/v1/admin/tenants"


@click.group()
def tenant() -> None:
    """Manage tenants, with the key in RAMET_OPERATOR_KEY or on the server's own machine."""


@click.group()
def key() -> None:
    """Manage a tenant's API keys, as the operator."""


@tenant.command("create")
@click.argument("tenant_id")
@json_option
def create_tenant(tenant_id: str) -> None:
    """Add a tenant."""
    show(_change("POST", _TENANTS, {"tenant_id": tenant_id}), tenant_id)


@tenant.command("ls")
@json_option
def list_tenants() -> None:
    """List tenants."""
    _list(_TENANTS, "tenant_id", "requests_per_second", "burst", "created_at")


@key.command("create")
@click.argument("tenant_id")
@click.argument("name")
@json_option
def create_key(tenant_id: str, name: str) -> None:
    """Make a key, and print it this once."""
    made = _change("POST", _keys(tenant_id), {"name": name})
    show(made, made["api_key"])


@key.command("ls")
@click.argument("tenant_id")
@json_option
def list_keys(tenant_id: str) -> None:
    """List keys."""
    _list(_keys(tenant_id), "key_id", "name", "created_at", "revoked_at")


@key.command("revoke")
@click.argument("tenant_id")
@click.argument("key_id")
@json_option
def revoke_key(tenant_id: str, key_id: str) -> None:
    """End a key."""
    _change("DELETE", f"{_keys(tenant_id)}/{path_segment('A key id', key_id)}", None)
    show({"key_id": key_id})


def _keys(tenant_id: str) -> str:
    return f"{_TENANTS}/{path_segment('A tenant id', tenant_id)}/keys"


def _change(method: str, path: str, body: dict[str, object] | None) -> Any:
    call = Call(
        method,
        path,
        lambda it: it.content and it.json(),
        json=body,
        idempotency_key=idempotency_key(None),
    )
    return _as_operator().send(call)


def _list(path: str, *fields: str) -> None:
    found = _as_operator().all_pages(listing(path, dict, {}))
    headings = [field.replace("_", " ") for field in fields]
    show_table(found, headings, ([item.get(field) for field in fields] for item in found))


def _as_operator() -> Connection:
    if (operator_key := _settings.operator_key()) is None:
        raise Unauthorized("Set RAMET_OPERATOR_KEY to the server's secrets/operator-key.")
    return click.get_current_context().with_resource(Ramet(api_key=operator_key))._connection


COMMANDS = (tenant, key)
