"""The arguments and options that several commands share."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import click

from ramet import _arguments, _sandbox_answers
from ramet._call import checked, listing
from ramet._egress import Egress
from ramet._errors import RametError
from ramet._sandbox_records import SandboxInfo
from ramet._sync.client import Ramet
from ramet._user_files import read_variables

_F = TypeVar("_F", bound=Callable[..., Any])


class RunsAProgram(click.Command):
    """Its options end where the program begins, so that the -i of `sed -i` stays sed's."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = (each for each in self.params if isinstance(each, click.Option))
        with_value = {name for option in options if not option.is_flag for name in option.opts}
        has_sandbox = is_value = False
        for at, word in enumerate(args):
            if is_value:
                is_value = False
            elif word == "--":
                break
            elif word.startswith("-"):
                is_value = _awaits_value(word, with_value)
            elif has_sandbox:
                return super().parse_args(ctx, [*args[:at], "--", *args[at:]])
            else:
                has_sandbox = True
        return super().parse_args(ctx, args)


def _awaits_value(option: str, with_value: set[str]) -> bool:
    if option.startswith("--"):
        return option in with_value
    # In -ie the value follows, and in -eA=e it is there.
    taking = [at for at, letter in enumerate(option) if f"-{letter}" in with_value]
    return taking[:1] == [len(option) - 1]


def connect() -> Ramet:
    return click.get_current_context().with_resource(Ramet())


def sandbox_infos(
    client: Ramet, labels: dict[str, str] | None = None, state: str | None = None
) -> list[SandboxInfo]:
    """`Ramet.list` gives handles, each of which would take a call to describe."""
    filters = {"label": _arguments.label_filters("labels", labels), **checked({"state": state})}
    return client._connection.all_pages(listing("/v1/sandboxes", _sandbox_answers.info, filters))


def complete_sandbox(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
    with suppress(RametError), Ramet(retry_timeout=0) as client:
        known = (name for info in sandbox_infos(client) for name in (info.name, info.sandbox_id))
        return [name for name in known if name and name.startswith(typed)]
    return []


def _pairs(_: click.Context, __: click.Parameter, given: Sequence[str]) -> dict[str, str] | None:
    if not all("=" in each for each in given):
        raise click.BadParameter("write it as NAME=VALUE")
    return {name: value for name, _, value in (each.partition("=") for each in given)} or None


def _together(*options: Callable[[Any], Any]) -> Callable[[_F], _F]:
    def apply(command: _F) -> _F:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def pairs_option(*names: str) -> Callable[[_F], _F]:
    return click.option(
        *names, multiple=True, callback=_pairs, metavar="NAME=VALUE", help="Repeatable."
    )


sandbox_argument = click.argument("sandbox", shell_complete=complete_sandbox)
sandboxes_argument = click.argument(
    "sandboxes", metavar="SANDBOX...", nargs=-1, required=True, shell_complete=complete_sandbox
)
label_option = click.option(
    "-l",
    "--label",
    "labels",
    multiple=True,
    callback=_pairs,
    metavar="KEY=VALUE",
    help="Repeatable.",
)
variable_options = _together(
    pairs_option("-e", "--env"),
    click.option("--env-file", type=click.Path(path_type=Path), help="Lines of NAME=VALUE."),
)
count_option = click.option("-n", "--count", default=1, help="How many, all from the same instant.")
size_options = _together(
    click.option("--vcpus", type=int, help="Default 1."),
    click.option("--memory-mib", type=int, help="Default 512."),
    click.option("--disk-mib", type=int, help="Default 4096."),
)
egress_options = _together(
    click.option("--allow", multiple=True, metavar="HOST", help="Reach only these. Repeatable."),
    click.option("--offline", is_flag=True, help="Reach nothing."),
)
new_sandbox_options = _together(
    click.option("--name", help="Unique among live sandboxes."),
    variable_options,
    label_option,
    click.option("--idle-timeout", type=float, help="Seconds until it pauses. 0 is never."),
    click.option("--max-lifetime", type=float, help="Seconds of running until it is destroyed."),
    egress_options,
)


def with_variables(options: dict[str, Any]) -> dict[str, Any]:
    """Turns `variable_options` into the SDK's `env`."""
    if (path := options.pop("env_file")) is not None:
        options["env"] = read_variables(path) | (options["env"] or {})
    return options


def for_new_sandbox(options: dict[str, Any]) -> dict[str, Any]:
    """Turns `new_sandbox_options` into the SDK's."""
    return with_variables(with_egress(options))


def with_egress(options: dict[str, Any]) -> dict[str, Any]:
    """Turns `egress_options` into the SDK's `egress`."""
    allow, offline = options.pop("allow"), options.pop("offline")
    if allow and offline:
        raise click.UsageError("Give --allow or --offline, not both.")
    return options | {"egress": Egress(allow) if allow or offline else None}
