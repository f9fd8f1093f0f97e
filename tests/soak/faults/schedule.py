"""Which faults a seed stands for."""

import random
from collections.abc import Collection
from dataclasses import dataclass

API_PHASES = (
    "fork_admitted",
    "fork_reserved",
    "fork_captured",
    "fork_restored",
    "fork_committed",
    "snapshot_admitted",
    "snapshot_saved",
    "snapshot_committed",
    "pause_saved",
    "pause_committed",
    "resume_restored",
    "resume_committed",
    "destroy_admitted",
    "destroy_removed",
    "candidate_started",
    "candidate_judged",
    "winner_saved",
    "step_executed",
    "step_saved",
)
HOSTD_PHASES = (
    "capture_paused",
    "capture_written",
    "capture_sealed",
    "restore_running",
    "restore_journalled",
    "save_captured",
    "save_stored",
    "save_recorded",
    "destroy_killed",
)
PHASES = API_PHASES + HOSTD_PHASES

# Roughly the inverse of how long each stops the work.
WEIGHTS = {
    "vmm": 110,
    "hostd": 14,
    "temporal": 5,
    "api": 3,
    "full-host-disk": 4,
    "full-catalog-disk": 2,
    "corrupt-memory": 2,
    "corrupt-disk": 2,
}
KINDS = tuple(WEIGHTS)
_BYSTANDER_WEIGHTS = {"vmm": 5, "hostd": 3, "temporal": 2, "api": 1}
_LONGEST_GAP_SECONDS = 4


@dataclass(frozen=True)
class Fault:
    kind: str
    phase: str | None
    gap_seconds: float
    """The calm before it."""
    seed: int
    """For its own choices, so that they do not depend on how the faults before it went."""


def plan(seed: int, count: int, kinds: Collection[str], phases: Collection[str]) -> list[Fault]:
    """Every kind and every phase, and at least `count` faults.

    At each phase the process that is held there is killed. As far as `count` allows, the phase
    comes once more with another victim. The rest strike at no particular moment.
    """
    dice = random.Random(f"{seed} schedule")
    chosen: list[tuple[str, str | None]] = [(kind, None) for kind in kinds]
    second: list[tuple[str, str | None]] = []
    for phase in phases:
        holder = "api" if phase in API_PHASES else "hostd"
        others = [kind for kind in _BYSTANDER_WEIGHTS if kind in kinds and kind != holder]
        victims = [holder] if holder in kinds else []
        if others:
            victims += dice.choices(others, [_BYSTANDER_WEIGHTS[kind] for kind in others])
        if not victims:
            raise ValueError("a phase needs a victim: add vmm, hostd, temporal or api to the kinds")
        chosen.append((victims[0], phase))
        second += [(victim, phase) for victim in victims[1:]]
    dice.shuffle(second)
    chosen += second[: max(0, count - len(chosen))]
    weights = [WEIGHTS[kind] for kind in kinds]
    chosen += [(kind, None) for kind in dice.choices(list(kinds), weights, k=count - len(chosen))]
    dice.shuffle(chosen)
    return [
        Fault(kind, phase, dice.uniform(0, _LONGEST_GAP_SECONDS), dice.getrandbits(32))
        for kind, phase in chosen
    ]
