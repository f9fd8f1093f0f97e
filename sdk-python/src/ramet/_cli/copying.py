"""Copies files and folders into and out of a sandbox."""

import os
import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click

from ramet._cli.arguments import connect
from ramet._cli.printing import json_option, show, working
from ramet._errors import FileNotFound, InvalidRequest
from ramet._sync.sandbox import Sandbox

_REMOTE = re.compile(r"([A-Za-z0-9][A-Za-z0-9._-]*):(.*)", re.DOTALL)


@click.command()
@click.argument("source", type=click.Path())
@click.argument("target", type=click.Path())
@click.option(
    "--exclude", multiple=True, metavar="GLOB", help="Leave out of an upload. Repeatable."
)
@json_option
def cp(source: str, target: str, exclude: Sequence[str]) -> None:
    """Copy a file or a folder. One side is SANDBOX:PATH.

    As with cp -r, it goes into a TARGET that is a folder, and FOLDER/. stands for its content.
    """
    remote_source, remote_target = _remote(source), _remote(target)
    with working(f"Copying {source}"):
        if remote_target and not remote_source:
            sandbox, written = connect().get(remote_target[0]), remote_target[1]
            if written.endswith("/") or _is_folder(sandbox, written):
                written = posixpath.join(written, _name(source.replace(os.sep, "/")))
            sandbox.upload(source, written, exclude)
        elif remote_source and not remote_target and not exclude:
            written = target
            if target.endswith(("/", os.sep)) or Path(target).is_dir():
                written = str(Path(target).resolve() / _name(remote_source[1]))
            connect().get(remote_source[0]).download(remote_source[1], written)
        else:
            raise click.UsageError(
                "Write exactly one side as SANDBOX:PATH, and with --exclude the second. "
                "Start a local name that has a colon with ./"
            )
    show({"path": written})


def _remote(argument: str) -> tuple[str, str] | None:
    parts = None if Path(argument).drive else _REMOTE.fullmatch(argument)
    return (parts[1], parts[2] or ".") if parts else None


def _name(path: str) -> str:
    name = path.rstrip("/").rpartition("/")[2]
    return "." if name in ("", "..") else name


def _is_folder(sandbox: Sandbox, path: str) -> bool:
    """The slash follows a symlink, and is refused after a file."""
    with suppress(FileNotFound, InvalidRequest):
        return sandbox.stat(f"{path}/").type == "directory"
    return False


COMMANDS = (cp,)
