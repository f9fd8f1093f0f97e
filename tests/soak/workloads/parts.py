"""Each selectable part of the work, as a function for a thread of its own."""

import itertools
import random
from collections.abc import Callable, Sequence

from soak import oracles
from soak.options import FULL_STEPS, Options
from soak.workloads import evaluations, lifecycle, runs
from soak.world import World

_REST_SECONDS = 45
# A part that fails every time must not keep the soak from ending.
_EXTRA_FAMILIES = 3
# Temporal warns at 10,240 events or 10 MiB.
_MOST_EVENTS, _MOST_HISTORY_BYTES = 5000, 2 << 20

Work = Callable[[], None]


def prepare(part: str, world: World, options: Options) -> Work:
    """The large counts start here, so that they are under way when the first fault strikes."""
    dice = random.Random(f"{options.seed} {part}")
    match part:
        case "lifecycle":
            return lambda: _families(world, dice)
        case "evaluations":
            return _rounds(
                world, dice, part, evaluations.small_round, evaluations.VARIANTS, evaluations.PHASES
            )
        case "runs":
            return _rounds(world, dice, part, runs.small_round, runs.VARIANTS, runs.PHASES)
        case "large-evaluation":
            return _large_evaluation(world, dice, options)
        case _:
            return _large_run(world, dice, options)


def _families(world: World, dice: random.Random) -> None:
    def untried() -> list[str]:
        return [move for move in lifecycle.MOVES if move not in world.journal.work()]

    def is_over() -> bool:
        return world.faults_over.is_set() and not untried()

    while not world.faults_over.is_set():
        lifecycle.Family(world, dice).live(is_over)
    for _ in range(_EXTRA_FAMILIES):
        lifecycle.Family(world, dice).live(is_over)
    world.journal.report("lifecycle", oracles.same("the moves that never worked", [], untried()))


def _rounds(
    world: World,
    dice: random.Random,
    part: str,
    play: Callable[[World, random.Random, str], None],
    variants: Sequence[str],
    phases: tuple[str, ...],
) -> Work:
    """Every variant once, and then in turn for as long as there are faults."""

    def work() -> None:
        for number, variant in enumerate(itertools.cycle(dice.sample(variants, len(variants)))):
            if number >= len(variants) and world.faults_over.is_set():
                return
            with world.reporting(f"{part}: {variant}"):
                play(world, dice, variant)
                world.journal.did(f"{part}: {variant}")
            world.give_way(_REST_SECONDS, phases)

    return work


def _large_evaluation(world: World, dice: random.Random, options: Options) -> Work:
    contest = evaluations.Contest(world, dice, "highest", options.candidates)

    def work() -> None:
        contest.see_through()
        _check_histories(world, "ramet.BestOfN", contest.evaluation_id, least=1)
        world.journal.did(f"evaluations: {options.candidates:,} candidates")

    return work


def _large_run(world: World, dice: random.Random, options: Options) -> Work:
    errand = runs.Errand(world, dice, options.checkpoint_every)

    def work() -> None:
        errand.all_at_once(options.steps)
        least = 2 if options.steps >= FULL_STEPS else 1
        _check_histories(world, "ramet.CheckpointedRun", errand.run_id, least)
        world.journal.did(f"runs: {options.steps:,} steps")

    return work


def _check_histories(world: World, workflow_type: str, subject: str, least: int) -> None:
    """A workflow that continued as new has several histories, each of which must be small."""
    histories = world.longest_workflow(workflow_type)
    events = max(int(each["historyLength"]) for each in histories)
    size_bytes = max(int(each["historySizeBytes"]) for each in histories)
    world.journal.histories[workflow_type] = {
        "count": len(histories),
        "most_events": events,
        "most_bytes": size_bytes,
    }
    problems = [
        *oracles.at_most("the events in one history", _MOST_EVENTS, events),
        *oracles.at_most("the bytes in one history", _MOST_HISTORY_BYTES, size_bytes),
    ]
    if len(histories) < least:
        problems.append("it never continued as new")
    world.journal.report(subject, problems)
