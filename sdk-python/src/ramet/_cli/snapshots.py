"""Commands for snapshots."""

from collections.abc import Sequence
from typing import Any

import click

from ramet._cli import arguments
from ramet._cli.arguments import connect, sandbox_argument
from ramet._cli.printing import json_option, show, show_table, working
from ramet._cli.sandboxes import show_new

_disk_only = click.option("--disk-only", is_flag=True, help="Boot the disk afresh.")


@click.command()
@sandbox_argument
@click.option("--name", help="A label, which need not be unique.")
@json_option
def snapshot(sandbox: str, name: str | None) -> None:
    """Store a sandbox as it is, and print the snapshot's id."""
    with working(f"Storing {sandbox}"):
        made = connect().get(sandbox).snapshot(name)
    show(made, made.snapshot_id)


@click.command()
@click.argument("snapshot_id")
@arguments.count_option
@_disk_only
@arguments.new_sandbox_options
@json_option
def restore(snapshot_id: str, count: int, **options: Any) -> None:
    """Start sandboxes from a snapshot, and print their ids."""
    with working(f"Restoring {snapshot_id}"):
        made = connect().restore(snapshot_id, count, **arguments.for_new_sandbox(options))
    show_new(made)


@click.command()
@sandbox_argument
@click.argument("snapshot_id")
@_disk_only
@json_option
def rollback(sandbox: str, snapshot_id: str, disk_only: bool) -> None:
    """Put a sandbox back to a snapshot."""
    found = connect().get(sandbox)
    with working(f"Rolling {sandbox} back"):
        found.rollback(snapshot_id, disk_only=disk_only)
    show({"sandbox_id": found.sandbox_id})


@click.group()
def snapshots() -> None:
    """List and delete snapshots."""


@snapshots.command()
@json_option
def ls() -> None:
    """List snapshots."""
    found = connect().snapshots()
    rows = ((it.snapshot_id, it.name, it.sandbox_id, it.created_at, it.added_bytes) for it in found)
    show_table(found, ("id", "name", "sandbox", "created", "added bytes"), rows)


@snapshots.command()
@click.argument("snapshot_ids", metavar="SNAPSHOT_ID...", nargs=-1, required=True)
@json_option
def rm(snapshot_ids: Sequence[str]) -> None:
    """Delete snapshots. What was made from them stays."""
    client = connect()
    for snapshot_id in snapshot_ids:
        with working(f"Deleting {snapshot_id}"):
            client.delete_snapshot(snapshot_id)
    show([{"snapshot_id": each} for each in snapshot_ids])


COMMANDS = (snapshot, restore, rollback, snapshots)
