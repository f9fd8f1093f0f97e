"""What the commands print: tables or JSON on standard output, and progress on standard error."""

import dataclasses
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime

import click
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from ramet._errors import RametError

# So that a table in a pipe is never folded.
_UNLIMITED_COLUMNS = 10_000


def _note_json(context: click.Context, _: click.Parameter, is_wanted: bool) -> None:
    context.ensure_object(dict)["json"] = is_wanted


json_option = click.option(
    "--json", is_flag=True, expose_value=False, callback=_note_json, help="Print JSON."
)


def wants_json() -> bool:
    return bool(click.get_current_context().ensure_object(dict).get("json"))


def printable(text: str) -> str:
    """Labels and a guest's words must not steer the terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def print_json(value: object) -> None:
    click.echo(json.dumps(value, default=_plain, indent=2))


def show(value: object, *lines: str) -> None:
    if wants_json():
        print_json(value)
    else:
        for line in lines:
            click.echo(printable(line))


def show_table(value: object, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    if wants_json():
        print_json(value)
    else:
        console = Console()
        width = None if console.is_terminal else _UNLIMITED_COLUMNS
        Console(width=width).print(table(headings, rows))


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    drawn = Table(box=None, pad_edge=False)
    for heading in headings:
        # An id is there to be copied.
        drawn.add_column(heading.upper(), overflow="fold", no_wrap=heading == "id")
    for row in rows:
        drawn.add_row(*map(_cell, row))
    return drawn


def note(message: str) -> None:
    if not wants_json():
        click.echo(printable(message), err=True)


@contextmanager
def working(activity: str) -> Iterator[None]:
    """Shows on a terminal that something is under way, and for how long."""
    console = Console(stderr=True)
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(
        *columns,
        console=console,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=False,
    ) as progress:
        progress.add_task(printable(activity))
        yield


def _cell(value: object) -> Text:
    if isinstance(value, Text):
        return value
    if isinstance(value, datetime):
        value = f"{value.astimezone():%Y-%m-%d %H:%M}"
    return Text("-" if value in (None, "") else printable(str(value)))


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, RametError):
        return {"code": value.code, "detail": str(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value):
        named = ((field.name, getattr(value, field.name)) for field in dataclasses.fields(value))
        # `stdout_bytes` is printed as text, and so as `stdout`.
        return {
            name.removesuffix("_bytes") if isinstance(item, bytes) else name: item
            for name, item in named
        }
    raise TypeError(f"{type(value).__name__} has no JSON form")
