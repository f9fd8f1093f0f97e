"""What a tenant has used."""

from datetime import datetime

import click

from ramet._cli.arguments import connect, label_option
from ramet._cli.printing import json_option, show_table

_TIME = click.DateTime(["%Y-%m-%d", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M:%S%z"])


@click.command()
@click.option("--start", type=_TIME, metavar="TIME", help="As 2030-01-31T12:00, in local time.")
@click.option("--end", type=_TIME, metavar="TIME")
@click.option("--group-by", metavar="sandbox|label:KEY")
@label_option
@json_option
def usage(
    start: datetime | None,
    end: datetime | None,
    group_by: str | None,
    labels: dict[str, str] | None,
) -> None:
    """Show compute and storage used."""
    start, end = (time and time.astimezone() for time in (start, end))
    used = connect().usage(start=start, end=end, labels=labels, group_by=group_by)
    rows = (
        (name, f"{it.vcpu_seconds:.0f}", f"{it.memory_gib_seconds:.0f}", it.stored_bytes)
        for name, it in (*used.groups.items(), ("total", used.total))
    )
    show_table(used, ("group", "vcpu-seconds", "gib-seconds", "stored bytes"), rows)


COMMANDS = (usage,)
