"""The `ramet` command."""

import json
import sys

import click
from click.shell_completion import get_completion_class

from ramet._cli import (
    admin,
    best_of,
    commands,
    copying,
    runs,
    sandboxes,
    shell,
    snapshots,
    templates,
    usage,
)
from ramet._cli.printing import printable
from ramet._errors import BuildFailed, InvalidRequest, RametError

# As for docker and env: no ordinary program exits with it.
_OWN_FAILURE = 125


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="ramet")
def ramet() -> None:
    """Sandboxes that fork.

    It finds the server and the key as the SDK does: in RAMET_URL and RAMET_API_KEY, or in the file
    that `ramet-server up` wrote. A SANDBOX is an id or a name.
    """


@ramet.command()
@click.argument("shell_name", metavar="SHELL", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell_name: str) -> None:
    """Print a completion script, as in: eval "$(ramet completion bash)"."""
    script = get_completion_class(shell_name)
    assert script
    click.echo(script(ramet, {}, "ramet", "_RAMET_COMPLETE").source())


@ramet.command()
def mcp() -> None:
    """Serve sandboxes to an agent, over the Model Context Protocol on standard input and output."""
    try:
        from ramet._cli.mcp_server import serve
    except ImportError as error:
        message = f"{error}. Install this package with its extra: pip install './sdk-python[mcp]'"
        raise InvalidRequest(message) from None
    serve()


for _module in (
    sandboxes,
    commands,
    shell,
    copying,
    snapshots,
    templates,
    best_of,
    runs,
    usage,
    admin,
):
    for _command in _module.COMMANDS:
        ramet.add_command(_command)


def main() -> None:
    settings: dict[str, bool] = {}
    try:
        ramet(prog_name="ramet", obj=settings)
    except RametError as error:
        if settings.get("json"):
            problem = {"code": error.code, "detail": str(error), "request_id": error.request_id}
            click.echo(json.dumps({"error": problem}), err=True)
        else:
            # A build's failure quotes the end of its output.
            lines = str(error).split("\n") if isinstance(error, BuildFailed) else [str(error)]
            click.echo("error: " + "\n  ".join(map(printable, lines)), err=True)
        sys.exit(_OWN_FAILURE)
