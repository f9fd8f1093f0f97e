"""Commands that make, show and end sandboxes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Any

import click

from ramet._cli import arguments
from ramet._cli.arguments import connect, sandbox_argument, sandboxes_argument
from ramet._cli.printing import json_option, show, show_table, working
from ramet._errors import RametError
from ramet._sandbox_records import SandboxInfo
from ramet._sync.sandbox import Sandbox

_STATES = ["creating", "running", "pausing", "paused", "resuming", "failed", "destroyed"]
_MOST_INDENTED_LEVELS = 32


def show_new(made: Sequence[Sandbox]) -> None:
    show([{"sandbox_id": each.sandbox_id} for each in made], *(each.sandbox_id for each in made))


@click.command()
@click.argument("template", default="base")
@arguments.size_options
@arguments.new_sandbox_options
@json_option
def create(template: str, **options: Any) -> None:
    """Start a sandbox, and print its id."""
    with working(f"Starting {template}, which is built on its first use"):
        made = connect().sandbox(template, **arguments.for_new_sandbox(options))
    show({"sandbox_id": made.sandbox_id}, made.sandbox_id)


@click.command()
@sandbox_argument
@arguments.count_option
@arguments.new_sandbox_options
@json_option
def fork(sandbox: str, count: int, **options: Any) -> None:
    """Copy a sandbox with its memory, processes and disk, and print the new ids."""
    with working(f"Forking {sandbox}"):
        made = connect().get(sandbox).fork(count, **arguments.for_new_sandbox(options))
    show_new(made)


@click.command()
@arguments.label_option
@click.option("--state", type=click.Choice(_STATES), help="Default: all but destroyed.")
@json_option
def ls(labels: dict[str, str] | None, state: str | None) -> None:
    """List sandboxes."""
    infos = arguments.sandbox_infos(connect(), labels, state)
    rows = (
        (it.sandbox_id, it.name, it.state, it.template, it.created_at, _labels(it)) for it in infos
    )
    show_table(infos, ("id", "name", "state", "template", "created", "labels"), rows)


@click.command()
@json_option
def tree() -> None:
    """Show which sandbox and snapshot each came from."""
    client = connect()
    nodes: dict[str, dict[str, Any]] = {}
    taken_at = {}
    for snapshot in client.snapshots():
        taken_at[snapshot.snapshot_id] = snapshot.created_at
        nodes[snapshot.snapshot_id] = _node(snapshot.name, "snapshot", snapshot.sandbox_id)
    for info in arguments.sandbox_infos(client):
        nodes[info.sandbox_id] = _node(info.name, info.state, _origin(info, taken_at))
    wanted = [node["parent"] for node in nodes.values()]
    while wanted:
        if (gone := wanted.pop()) is not None and gone not in nodes:
            info = client.get(gone).info()
            nodes[gone] = _node(info.name, info.state, _origin(info, taken_at))
            wanted.append(nodes[gone]["parent"])
    show([{"id": key, **node} for key, node in nodes.items()], *_branches(nodes))


@click.command()
@sandboxes_argument
@json_option
def pause(sandboxes: Sequence[str]) -> None:
    """Store sandboxes, and free their memory."""
    _for_each(sandboxes, "Pausing", Sandbox.pause)


@click.command()
@sandboxes_argument
@click.option("--disk-only", is_flag=True, help="Boot the disk afresh, without the memory.")
@json_option
def resume(sandboxes: Sequence[str], disk_only: bool) -> None:
    """Let paused sandboxes go on."""
    _for_each(sandboxes, "Resuming", lambda each: each.resume(disk_only=disk_only))


@click.command()
@sandboxes_argument
@json_option
def rm(sandboxes: Sequence[str]) -> None:
    """Destroy sandboxes. Their forks and snapshots stay."""
    _for_each(sandboxes, "Destroying", Sandbox.destroy)


@click.command()
@sandbox_argument
@click.argument("port", type=int)
@click.option("--public", is_flag=True, help="Need no credential.")
@click.option("--wake", is_flag=True, help="A request resumes the sandbox.")
@click.option("--revoke", is_flag=True, help="Take the URL back.")
@json_option
def expose(sandbox: str, port: int, public: bool, wake: bool, revoke: bool) -> None:
    """Print a URL that opens a port of a sandbox in a browser."""
    found = connect().get(sandbox)
    if revoke:
        found.unexpose(port)
        show({"port": port})
    else:
        preview = found.expose(port, public, wake)
        show(preview, preview.url)


def _for_each(names: Sequence[str], activity: str, change: Callable[[Sandbox], None]) -> None:
    """One that fails stops no other."""
    client, changed, failures = connect(), [], []
    for name in names:
        try:
            with working(f"{activity} {name}"):
                change(found := client.get(name))
            changed.append({"sandbox_id": found.sandbox_id})
        except RametError as failure:
            failures.append(failure)
    show(changed)
    if failures:
        raise RametError(" ".join(map(str, failures)), code=failures[0].code)


def _labels(info: SandboxInfo) -> str:
    return " ".join(f"{key}={value}" for key, value in info.labels.items())


def _node(name: str | None, state: str, parent: str | None) -> dict[str, Any]:
    return {"name": name, "state": state, "parent": parent}


def _origin(info: SandboxInfo, taken_at: dict[str, datetime]) -> str | None:
    """A later snapshot is one that it was rolled back to, and may be its own descendant."""
    restored = info.snapshot_id in taken_at and taken_at[info.snapshot_id] <= info.created_at
    return info.parent_id or (info.snapshot_id if restored else None)


def _branches(nodes: dict[str, dict[str, Any]]) -> Iterator[str]:
    children = defaultdict(list)
    for key, node in nodes.items():
        children[node["parent"]].append(key)
    waiting = [(key, "", "") for key in reversed(children[None])]
    while waiting:
        key, lead, indent = waiting.pop()
        node = nodes[key]
        yield " ".join(filter(None, (lead + key, node["name"], f"({node['state']})")))
        indent = indent[-4 * _MOST_INDENTED_LEVELS :]
        for at, child in enumerate(reversed(children[key])):
            branch, stem = ("├── ", "│   ") if at else ("└── ", "    ")
            waiting.append((child, indent + branch, indent + stem))


COMMANDS = (create, fork, ls, tree, pause, resume, rm, expose)
