"""A checkpointed run of the steps in a file."""

import sys
from pathlib import Path

import click

from ramet._cli.arguments import complete_sandbox, connect
from ramet._cli.commands import relay
from ramet._cli.plans import read_steps
from ramet._cli.printing import json_option, note, show, wants_json, working
from ramet._output import recorded_chunks


@click.command()
@click.argument("plan", metavar="STEPS", type=click.Path(path_type=Path))
@click.option("--source", shell_complete=complete_sandbox, help="A sandbox or a snapshot to fork.")
@click.option("--template", help="Or else a template. Default base.")
@click.option("--id", "run_id", help="The same id again goes on where that run was.")
@json_option
def run(plan: Path, source: str | None, template: str | None, run_id: str | None) -> None:
    """Run the steps in a YAML or JSON file, with a checkpoint after each.

    It stops at the first that fails, and exits with that one's code. The last checkpoint stays.
    """
    steps = read_steps(plan)
    with working("Starting"):
        started = connect().start_run(source, template, run_id)
    note(f"Run {started.run_id}")
    exit_code = 0
    for step in steps:
        note(f"==> {step.key}")
        with working(step.key):
            options = {name: getattr(step, name) for name in ("cwd", "env", "user", "timeout")}
            result = started.step(step.key, step.command, step.files, **options)
        for chunk in () if wants_json() else recorded_chunks(result):
            relay(chunk)
        if result.truncated:
            note(f"Some of the output of {step.key} was dropped.")
        if exit_code := result.exit_code:
            note(f"{step.key} exited with {exit_code}.")
            break
    with working("Finishing"):
        last = started.finish().snapshot_id
    note(f"To go on from its last moment: ramet restore {last}")
    if wants_json():
        show({"run_id": started.run_id, "snapshot_id": last, "steps": started.steps()})
    sys.exit(exit_code)


COMMANDS = (run,)
