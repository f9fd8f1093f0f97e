"""Evaluations whose right winner is known beforehand."""

import random
import time
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence

from ramet import Candidate, Evaluation
from soak import oracles
from soak.oracles import Entry, Event, Outcome
from soak.workloads.ledger import NONCE
from soak.world import World

STRATEGIES = ("highest", "lowest", "first_pass", "all")
VARIANTS = (*STRATEGIES, "cancelled")
PHASES = ("candidate_", "winner_")
SMALL_COUNT = 3
# For each candidate, since a look at the results reads them all.
_LOOK_INTERVAL_SECONDS = 0.02
_LONGEST_CANCEL_DELAY_SECONDS = 5

_COMMAND = f"""{NONCE}; echo $nonce
echo $nonce $SCORE $FAILS_IN >>/dev/shm/ran; [ "$FAILS_IN" != command ]"""
# A command that ran twice in one VM leaves a second line, and fails here.
_JUDGE = '{ read _ _ fails_in && ! read _; } </dev/shm/ran && [ "$fails_in" != judge ]'
_SCORE = "read _ score _ </dev/shm/ran; echo $score"


def entries_for(strategy: str, count: int, dice: random.Random) -> list[Entry]:
    """Scores tie often, and the best of all is sometimes a failure's."""
    sure_to_pass = dice.randrange(count)
    others: list[str | None] = ["command", "judge"]
    if strategy != "first_pass":
        others += [None] * 4
    return [
        Entry(
            f"c{index}",
            dice.randint(-count // 2, count // 2),
            None if index == sure_to_pass else dice.choice(others),
        )
        for index in range(count)
    ]


class Contest:
    """One evaluation, from its start until all that it made is deleted."""

    def __init__(self, world: World, dice: random.Random, strategy: str, count: int) -> None:
        self._world, self._client, self._dice = world, world.client, dice
        self._strategy = strategy
        self._entries = entries_for(strategy, count, dice)
        self._name = f"source-{uuid.uuid4().hex[:8]}"
        self._began = time.monotonic()
        self._evaluation: Evaluation = world.past_faults(self._name, self._start)
        self.evaluation_id = self._evaluation.evaluation_id

    def see_through(self) -> None:
        try:
            early, events = self._follow()
            self._world.journal.report(self.evaluation_id, self._check(early, events))
        finally:
            self._remove()

    def cancel_at_random(self) -> None:
        try:
            time.sleep(self._dice.uniform(0, _LONGEST_CANCEL_DELAY_SECONDS))
            self._evaluation.cancel()
            early, events = self._follow()
            self._world.journal.report(self.evaluation_id, self._check(early, events, "cancelled"))
        finally:
            self._remove()

    def _start(self) -> Evaluation:
        """The source is gone before the candidates need it."""
        candidates = [
            Candidate(
                name=entry.name,
                env={"SCORE": str(entry.score), "FAILS_IN": entry.fails_in or "nothing"},
                command=_COMMAND,
            )
            for entry in self._entries
        ]
        with self._client.sandbox(labels={"soak": self._name}) as sandbox:
            snapshot = sandbox.snapshot(self._name) if self._dice.random() < 0.5 else None
            return self._client.best_of(
                snapshot or sandbox, candidates, _JUDGE, score=_SCORE, strategy=self._strategy
            )

    def _follow(self) -> tuple[set[Outcome], list[Event]]:
        early: set[Outcome] = set()
        events = []
        next_look = 0.0
        for event in self._evaluation.events():
            events.append(Event(event.sequence, event.type, event.candidate))
            if event.type == "candidate_finished":
                self._world.journal.did("candidates")
                if time.monotonic() >= next_look:
                    early.update(o for o in self._outcomes() if o.status in ("passed", "failed"))
                    next_look = time.monotonic() + _LOOK_INTERVAL_SECONDS * len(self._entries)
        return early, events

    def _outcomes(self) -> list[Outcome]:
        return [
            Outcome(each.name, each.status, each.score, each.stdout.strip(), each.attempts)
            for each in self._evaluation.candidates()
        ]

    def _check(
        self, early: set[Outcome], events: Sequence[Event], allowed: str = "completed"
    ) -> Iterator[str]:
        info = self._evaluation.info()
        cancelled = info.state == allowed == "cancelled"
        final = self._outcomes()
        if not cancelled:
            what = f"the state (error: {info.error})"
            yield from oracles.same(what, "completed", info.state)
        winner = None if cancelled else oracles.right_winner(self._strategy, self._entries)
        yield from oracles.same(f"the winner by {self._strategy}", winner, info.winner)
        stopped_early = cancelled or self._strategy == "first_pass"
        yield from oracles.verdicts(self._entries, final, stopped_early=stopped_early)
        yield from oracles.finished_once(early, final, events)

        killed = self._world.killed("ramet.evaluation", self.evaluation_id, self._began)
        kills = Counter(labels.get("ramet.candidate", "") for labels in killed)
        yield from oracles.retried_for_cause(final, kills, kills[""])
        self._world.journal.did("candidate retries", sum(max(0, o.attempts - 1) for o in final))

        kept = self._client.list({"ramet.evaluation": self.evaluation_id})
        names = [each.info().labels["ramet.candidate"] for each in kept]
        yield from oracles.same("the candidates that are kept", [winner] if winner else [], names)
        snapshot_id = info.snapshot_id
        nonce = next((outcome.nonce for outcome in final if outcome.name == winner), None)
        found = snapshot_id and self._world.past_faults(
            self._name, lambda: self._nonce(snapshot_id)
        )
        yield from oracles.same("the nonce in the winner's snapshot", nonce, found)

    def _nonce(self, snapshot_id: str) -> str:
        with self._client.restore(snapshot_id, labels={"soak": self._name}) as restored:
            return restored.read_file("/dev/shm/ran").decode().split()[0]

    def _remove(self) -> None:
        """Only what an evaluation says that it keeps, so that anything else shows as a leak."""
        self._evaluation.cancel()
        result = self._evaluation.result()
        if result.winner is not None and result.winner.sandbox_id is not None:
            self._client.get(result.winner.sandbox_id).destroy()
        if result.snapshot_id is not None:
            self._client.delete_snapshot(result.snapshot_id)
        for snapshot in self._client.snapshots(name=self._name):
            self._client.delete_snapshot(snapshot.snapshot_id)
        self._evaluation.delete()


def small_round(world: World, dice: random.Random, variant: str) -> None:
    if variant == "cancelled":
        Contest(world, dice, dice.choice(STRATEGIES), 2 * SMALL_COUNT).cancel_at_random()
    else:
        Contest(world, dice, variant, SMALL_COUNT).see_through()
