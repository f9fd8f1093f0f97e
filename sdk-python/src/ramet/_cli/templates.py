"""Commands that make, show and delete templates."""

import sys
from pathlib import Path
from typing import Any

import click

from ramet._cli import arguments
from ramet._cli.arguments import connect
from ramet._cli.printing import json_option, printable, show, show_table, working
from ramet._sync.templates import TemplateBuild


@click.group()
def template() -> None:
    """What sandboxes start from."""


@template.command("ls")
@json_option
def list_templates() -> None:
    """List templates."""
    found = connect().templates()
    rows = (
        (it.name, it.min_disk_mib, it.vcpus, it.memory_mib, it.created_at or "built in")
        for it in found
    )
    show_table(found, ("name", "min disk mib", "vcpus", "memory mib", "created"), rows)


@template.command()
@click.argument("name")
@click.argument("context", required=False, type=click.Path(path_type=Path))
@click.option("-f", "--file", "dockerfile", type=click.Path(), help="Default CONTEXT/Dockerfile.")
@click.option("--image", help="In place of a Dockerfile: an image's name, or its archive.")
@arguments.pairs_option("--build-arg", "build_args")
@click.option("--target", help="The stage to build.")
@click.option("--login", metavar="USER@REGISTRY", help="Reads the password from standard input.")
@click.option("--start", help="A command that is captured running.")
@click.option("--ready", help="A command that must succeed before the capture.")
@click.option("--ready-timeout", type=float, help="Seconds. Default 120.")
@arguments.size_options
@arguments.egress_options
@click.option("--no-cache", is_flag=True, help="Do every step again.")
@click.option("--timeout", type=float, help="Seconds. Default 7200.")
@json_option
def build(name: str, context: Path | None, login: str | None, **options: Any) -> None:
    """Build a template from the Dockerfile in CONTEXT, by default this folder."""
    if context is None and options["dockerfile"] is None and options["image"] is None:
        context = Path()
    client, auth = connect(), None if login is None else _credential(login)
    with working("Uploading"):
        started = client.start_template_build(
            name, context=context, registry_auth=auth, **arguments.with_egress(options)
        )
    try:
        _follow(started, to_stderr=True)
    except KeyboardInterrupt:
        with working("Cancelling"):
            started.cancel()
        raise
    show(started.result(), name)


@template.command()
@json_option
def builds() -> None:
    """List the builds of the last seven days."""
    found = connect().template_builds()
    rows = ((it.build_id, it.name, it.state, it.created_at) for it in found)
    show_table(found, ("id", "name", "state", "created"), rows)


@template.command()
@click.argument("build_id")
def logs(build_id: str) -> None:
    """Print a build's log, and follow it to the end."""
    _follow(connect().template_build(build_id), to_stderr=False)


@template.command()
@click.argument("build_id")
@json_option
def cancel(build_id: str) -> None:
    """Stop a build."""
    connect().template_build(build_id).cancel()
    show({"build_id": build_id})


@template.command("from-snapshot")
@click.argument("name")
@click.argument("snapshot_id")
@json_option
def from_snapshot(name: str, snapshot_id: str) -> None:
    """Name a snapshot as a template."""
    show(connect().name_template(snapshot_id, name), name)


@template.command("rm")
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@json_option
def remove(names: tuple[str, ...]) -> None:
    """Delete templates, and nothing that was made from them."""
    client = connect()
    for name in names:
        client.delete_template(name)
    show([{"name": name} for name in names])


@template.command()
@json_option
def prune() -> None:
    """Empty the build cache."""
    connect().clear_build_cache()
    show({})


def _credential(login: str) -> dict[str, tuple[str, str]]:
    user, _, registry = login.rpartition("@")
    if not user:
        raise click.BadParameter("write it as USER@REGISTRY", param_hint="--login")
    if sys.stdin.isatty():
        return {registry: (user, click.prompt("Password", hide_input=True, err=True))}
    return {registry: (user, sys.stdin.read().strip())}


def _follow(followed: TemplateBuild, *, to_stderr: bool) -> None:
    for text in followed.logs():
        for line in text.splitlines():
            click.echo(printable(click.unstyle(line).expandtabs()), err=to_stderr)


COMMANDS = (template,)
