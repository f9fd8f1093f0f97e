"""The command line."""

import argparse
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from soak.faults.schedule import KINDS, PHASES

PARTS = ("lifecycle", "evaluations", "runs", "large-evaluation", "large-run")
FULL_FAULTS, FULL_CANDIDATES, FULL_STEPS = 200, 1000, 10_000
_SHORT = {"faults": 14, "candidates": 8, "steps": 40}
_SHORT_PHASES = 3
# The part that reaches a phase again and again, by the phase's first word.
_REACHED_BY = {"candidate": "evaluations", "winner": "evaluations", "step": "runs"}


@dataclass(frozen=True)
class Options:
    seed: int
    faults: int
    kinds: list[str]
    phases: list[str]
    parts: list[str]
    candidates: int
    steps: int
    checkpoint_every: int
    results: Path


def parse(arguments: Sequence[str]) -> Options:
    parser = _parser()
    chosen = vars(parser.parse_args(arguments))
    short = chosen.pop("short")
    full = {"faults": FULL_FAULTS, "candidates": FULL_CANDIDATES, "steps": FULL_STEPS}
    for name, default in (_SHORT if short else full).items():
        chosen[name] = default if chosen[name] is None else chosen[name]
    for name in (*full, "checkpoint_every"):
        if chosen[name] < 1:
            parser.error(f"--{name.replace('_', '-')} must be at least 1")

    reachable = [phase for phase in PHASES if _reached_by(phase) in chosen["parts"]]
    if chosen["phases"] is None:
        handful = min(_SHORT_PHASES, len(reachable))
        dice = random.Random(f"{chosen['seed']} phases")
        chosen["phases"] = dice.sample(reachable, handful) if short else reachable
    for phase in set(chosen["phases"]) - set(reachable):
        parser.error(f"the phase {phase} needs the part {_reached_by(phase)}")
    return Options(**chosen)


def _reached_by(phase: str) -> str:
    return _REACHED_BY.get(phase.partition("_")[0], "lifecycle")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="./dev soak", description="Checked workloads under a seeded schedule of faults."
    )
    add = parser.add_argument
    add("--seed", type=int, default=random.randrange(10**6), help="default: a new one")
    add("--short", action="store_true", help="every kind of fault, a few phases, small counts")
    add("--faults", type=int, help=f"at least this many (default {FULL_FAULTS})")
    for name, names in (("kinds", KINDS), ("parts", PARTS)):
        add(
            f"--{name}",
            nargs="+",
            choices=names,
            default=list(names),
            metavar="NAME",
            help=f"of {', '.join(names)} (default: all)",
        )
    add(
        "--phases",
        nargs="*",
        choices=PHASES,
        metavar="NAME",
        help="of Phase.java, in lower case (default: all that the parts reach)",
    )
    add("--candidates", type=int, help=f"in the large evaluation (default {FULL_CANDIDATES})")
    add("--steps", type=int, help=f"in the large run (default {FULL_STEPS})")
    add("--checkpoint-every", type=int, default=10, help="steps, in the large run (default 10)")
    add("--results", type=Path, default=Path(__file__).parent / "results", help="a folder")
    return parser
