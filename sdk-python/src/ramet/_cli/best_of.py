"""Best-of-N, with a live table."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from ramet._cli.arguments import complete_sandbox, connect
from ramet._cli.plans import read_evaluation
from ramet._cli.printing import json_option, note, show_table, table, wants_json, working
from ramet._evaluation_records import Candidate
from ramet._sync.evaluation import Evaluation

_COLOURS = {"passed": "green", "failed": "red", "error": "red", "running": "yellow"}


@click.command("best-of")
@click.argument("source", shell_complete=complete_sandbox)
@click.argument("plan", metavar="CANDIDATES", type=click.Path(path_type=Path))
@click.option("--judge", help="A shell command that exits with 0 for a pass.")
@click.option("--score", help="A shell command that prints a number.")
@click.option("--strategy", type=click.Choice(["highest", "lowest", "first_pass", "all"]))
@click.option("--concurrency", type=int, help="Default 4.")
@click.option("--candidate-timeout", type=float, help="Seconds for each.")
@click.option("--total-timeout", type=float, help="Seconds for all.")
@click.option("--keep", type=click.Choice(["winner", "all", "none"]), help="Default winner.")
@click.option("--repository", default=".", help="Where patches apply. Default /workspace.")
@json_option
def best_of(source: str, plan: Path, repository: str, **options: Any) -> None:
    """Try each candidate in a fork of a sandbox or a snapshot, and keep the best.

    CANDIDATES is a YAML or JSON file, or a folder of patches. It exits with 1 if none passes.
    Ctrl-C cancels it.
    """
    given = {name: value for name, value in options.items() if value is not None}
    request = read_evaluation(plan, repository) | given
    with working(f"Capturing {source}"):
        evaluation = connect().best_of(source, **request)
    note(f"Evaluation {evaluation.evaluation_id}")
    try:
        _follow(evaluation, request["candidates"])
    except KeyboardInterrupt:
        with working("Cancelling"):
            evaluation.cancel()
    result = evaluation.result()
    rows = (
        (it.rank, it.name, _status(it.status), _score(it.score), it.sandbox_id, it.reason)
        for it in result.candidates
    )
    show_table(result, ("rank", "name", "status", "score", "id", "reason"), rows)
    if result.winner:
        note(f"{result.winner.name} wins.")
    has_passed = any(it.status == "passed" for it in result.candidates)
    sys.exit(0 if has_passed and result.state == "completed" else 1)


def _follow(evaluation: Evaluation, candidates: Sequence[Candidate]) -> None:
    console = Console(stderr=True)
    states: dict[str, tuple[str, float | None]] = {it.name: ("pending", None) for it in candidates}

    def draw() -> Table:
        shown = list(states.items())
        if len(shown) > console.height - 3:
            shown.sort(key=lambda row: (row[1][0] != "running", row[1][0] != "passed"))
        rows = ((name, _status(status), _score(score)) for name, (status, score) in shown)
        return table(("name", "status", "score"), list(rows)[: console.height - 3])

    live = Live(console=console, transient=True, get_renderable=draw, redirect_stdout=False)
    is_live = console.is_terminal and not wants_json()
    try:
        if is_live:
            live.start()
        for event in evaluation.events():
            if event.candidate in states:
                states[event.candidate] = (event.status or "running", event.score)
                if not is_live:
                    note(f"{event.candidate}: {event.status or 'running'}")
    finally:
        live.stop()


def _status(status: str) -> Text:
    return Text(status, _COLOURS.get(status, "dim"))


def _score(score: float | None) -> str | None:
    return None if score is None else f"{score:.12g}"


COMMANDS = (best_of,)
