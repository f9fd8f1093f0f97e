"""Best-of-N: try four patches, each in its own fork of one sandbox, and keep the best.

The tests judge each patch, and the shortest code that passes wins. The evaluation is a durable
workflow on the server. This program only starts it and watches.

Run it with `./dev demo`, or with `python examples/best_of_n.py` once Ramet is up.
"""

import argparse
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from sample_project import PATCHES, add_repository

from ramet import Candidate, EvaluationEvent, EvaluationResult, Ramet, RametError, Sandbox

COLOURS = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33}
ROW = "  {:<6}{:<16}{:<11}{:>5}{:>7}   {}"


def evaluate(client: Ramet, base: Sandbox, *, kill: bool) -> EvaluationResult:
    start = time.monotonic()
    evaluation = client.best_of(
        base,
        [
            Candidate(name, files={"fix.patch": patch}, command="git -C app apply ../fix.patch")
            for name, patch in PATCHES.items()
        ],
        judge="cd app && pytest -q",
        score="wc -c <app/stats.py",
        strategy="lowest",
        concurrency=2,
    )
    for event in evaluation.events():
        say(f"  {time.monotonic() - start:5.1f} s  {describe(event)}")
        if kill and event.type == "candidate_finished":
            pid, info = kill_hostd(), evaluation.info()
            left = info.candidate_count - info.finished_count
            killed = paint(f"kill -9 {pid} (hostd), with {left} candidates to go", "yellow")
            say(f"  {time.monotonic() - start:5.1f} s  {killed}")
            kill = False
    return evaluation.result()


def describe(event: EvaluationEvent) -> str:
    name = f"{event.candidate or '':<16}"
    match event.type:
        case "started":
            return "captured the sandbox: memory, processes and disk"
        case "candidate_started":
            return name + paint(f"runs in the fork {event.sandbox_id}", "dim")
        case "candidate_retried":
            return name + paint(f"starts again: {event.detail}", "yellow")
        case "candidate_finished" if event.status == "passed":
            return name + paint(f"passed, in {event.score:g} bytes", "green")
        case "candidate_finished":
            return name + paint(f"{event.status}", "red")
        case "finished":
            return "finished: the winner is snapshotted, and the other forks are gone"
        case _:
            return name + event.type


def show_ranking(result: EvaluationResult) -> None:
    say("\n" + paint(ROW.format("RANK", "PATCH", "STATUS", "BYTES", "TRIES", "TESTS"), "bold"))
    for each in result.candidates:
        score = "-" if each.score is None else f"{each.score:g}"
        summary = each.judge.stdout.strip().rpartition("\n")[2] if each.judge else each.reason
        row = ROW.format(each.rank, each.name, each.status, score, each.attempts, summary)
        say(paint(row, "green") if each is result.winner else row)


def show_winner(client: Ramet, result: EvaluationResult) -> None:
    """Also destroys the winner's sandbox and snapshot, which an evaluation leaves to its caller."""
    winner = result.winner
    if winner is None or winner.sandbox_id is None or result.snapshot_id is None:
        sys.exit("No patch passed.")
    say(paint(f"\nThe winner is {winner.name}\n", "bold"))
    for line in winner.diff.splitlines():
        say("  " + paint(line, {"+": "green", "-": "red"}.get(line[:1], "dim")))

    sandbox = client.get(winner.sandbox_id)
    call = "median([4, 1, 3, 2])"
    answer = sandbox.exec(["python", "-c", f"from stats import *; print({call})"], cwd="app")
    say(f"\nIts fork still runs, and there {call} is {answer.stdout.strip()}")
    added_mib = client.get_snapshot(result.snapshot_id).added_bytes / 2**20
    say(f"Its snapshot, {result.snapshot_id}, added {added_mib:.1f} MiB to the store")
    sandbox.destroy()
    client.delete_snapshot(result.snapshot_id)


def kill_hostd() -> int:
    """Kills the local server's host daemon, which runs as root. The server starts another."""
    home = Path(os.environ.get("RAMET_HOME") or Path.home() / ".ramet")
    try:
        pid = int((home / "run" / "hostd.pid").read_text())
        if b"hostd" not in Path(f"/proc/{pid}/cmdline").read_bytes():
            sys.exit(f"Process {pid}, which hostd.pid names, is not hostd.")
        if os.geteuid() == 0:
            os.kill(pid, signal.SIGKILL)
        else:
            subprocess.run(["sudo", "kill", "-KILL", str(pid)], check=True)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        sys.exit(f"Cannot kill the hostd of {home}: {error}")
    return pid


def outcome(result: EvaluationResult) -> list[object]:
    return [(each.name, each.status, each.score, each.diff) for each in result.candidates]


def paint(text: str, colour: str) -> str:
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR"):
        return text
    return f"\033[{COLOURS[colour]}m{text}\033[0m"


def say(text: str) -> None:
    print(text, flush=True)


def main(*, kill: bool) -> None:
    say(paint("Starting a python sandbox (about a minute the first time)", "bold"))
    with Ramet() as client, client.sandbox("python") as base:
        say(f"  {base.sandbox_id} runs on {base.info().vmm}")
        add_repository(base)
        say("  It has a git repository, whose median() is wrong for lists of even length")

        say(paint(f"\nTrying {len(PATCHES)} patches, two at a time", "bold"))
        result = evaluate(client, base, kill=False)
        show_ranking(result)
        show_winner(client, result)
        if not kill:
            return

        say(paint("\nOnce more, and this time the host daemon dies in the middle", "bold"))
        disturbed = evaluate(client, base, kill=True)
        show_ranking(disturbed)
        show_winner(client, disturbed)
    if outcome(disturbed) != outcome(result):
        sys.exit("\nThe result is not the same.")
    say(paint("\nThe result is the same: ranking, scores and diffs.", "green"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Tries four patches, and keeps the best.")
    parser.add_argument(
        "--kill-hostd",
        action="store_true",
        help="then evaluate again, kill -9 the local hostd midway (with sudo), and compare",
    )
    try:
        main(kill=parser.parse_args().kill_hostd)
    except RametError as error:
        sys.exit(f"{type(error).__name__}: {error}")
