"""Checkpointed runs in which each step adds its line to a ledger."""

import random
import time
import uuid
from collections.abc import Iterator

from ramet import Run, Step
from soak import oracles
from soak.workloads import ledger
from soak.world import World

VARIANTS = ("every step", "sparse", "cancelled")
PHASES = ("step_",)
SMALL_COUNT = 8
_SPARSE_INTERVAL = 3
_PROGRESS_STEPS = 50
_LONGEST_CANCEL_DELAY_SECONDS = 3


class Errand:
    """One run, from its start until all that it made is deleted."""

    def __init__(self, world: World, dice: random.Random, checkpoint_every: int) -> None:
        self._world, self._client, self._dice = world, world.client, dice
        self._checkpoint_every = checkpoint_every
        self._name = f"run-{uuid.uuid4().hex[:8]}"
        self._began = time.monotonic()
        self._run: Run = world.past_faults(self._name, self._start)
        self.run_id = self._run.run_id

    def step_by_step(self, count: int) -> None:
        """As a harness that restarts now and then, and repeats a key."""
        try:
            lines: list[str] = []
            for number in range(count):
                lines.append(self._run.step(*self._step(number)).stdout.strip())
                self._world.journal.did("steps")
                earlier = self._dice.randint(0, number)
                again = self._client.run(self.run_id).step(*self._step(earlier)).stdout.strip()
                self._report(oracles.same(f"the replay of step {earlier}", lines[earlier], again))
            self._report(oracles.ledger("of recorded results", lines, self._recorded()))
            self._report(self._finish(count))
        finally:
            self._remove()

    def all_at_once(self, count: int) -> None:
        try:
            self._submit(count)
            for start in range(0, count, _PROGRESS_STEPS):
                end = min(start + _PROGRESS_STEPS, count)
                self._run.step(*self._step(end - 1))
                self._world.journal.did("steps", end - start)
            self._report(self._finish(count))
        finally:
            self._remove()

    def cancel_at_random(self, count: int) -> None:
        try:
            self._submit(count)
            time.sleep(self._dice.uniform(0, _LONGEST_CANCEL_DELAY_SECONDS))
            self._run.cancel()
            self._report(self._check_end("cancelled"))
            checkpoints = [step.snapshot_id for step in self._run.steps() if step.snapshot_id]
            self._report(oracles.same("the checkpoints that are left", [], checkpoints))
        finally:
            self._remove()

    def _start(self) -> Run:
        with self._client.sandbox(labels={"soak": self._name}) as source:
            return self._client.start_run(
                source, checkpoint_every=self._checkpoint_every, labels={"soak": self._name}
            )

    def _step(self, number: int) -> tuple[str, str]:
        """A step that has returned with its checkpoint never runs again, so its nonce stays."""
        if self._checkpoint_every == 1:
            return f"step-{number}", f"{ledger.NONCE}; {ledger.append(f'{number} $nonce')}"
        return f"step-{number}", ledger.append(str(number))

    def _submit(self, count: int) -> None:
        self._run.submit([Step(*self._step(number)) for number in range(count)])

    def _finish(self, count: int) -> Iterator[str]:
        last = self._run.finish()
        yield from self._check_end("finished")
        lines = self._recorded()
        numbers = [str(number) for number in range(count)]
        yield from oracles.ledger("of steps", numbers, [line.partition(" ")[0] for line in lines])
        yield from self._check_checkpoint(last.snapshot_id, lines)
        steps = self._run.steps()
        kept = [(n, step.snapshot_id) for n, step in enumerate(steps, start=1) if step.snapshot_id]
        length, snapshot_id = self._dice.choice(kept)
        yield from self._check_checkpoint(snapshot_id, lines[:length])

    def _recorded(self) -> list[str]:
        return [step.result.stdout.strip() if step.result else "" for step in self._run.steps()]

    def _check_end(self, state: str) -> Iterator[str]:
        info = self._run.info()
        yield from oracles.same(f"the state (error: {info.error})", state, info.state)
        kills = self._world.killed("soak", self._name, self._began)
        yield from oracles.at_most("recoveries, by the VMs killed,", len(kills), info.recoveries)
        self._world.journal.did("run recoveries", info.recoveries)
        left = [each.sandbox_id for each in self._client.list({"ramet.run": self.run_id})]
        yield from oracles.same("the sandboxes that are left", [], left)

    def _check_checkpoint(self, snapshot_id: str, lines: list[str]) -> list[str]:
        def check() -> list[str]:
            with self._client.restore(snapshot_id, labels={"soak": self._name}) as restored:
                return list(ledger.check(restored, lines))

        return self._world.past_faults(self._name, check)

    def _remove(self) -> None:
        self._run.cancel()
        self._run.delete()

    def _report(self, problems: Iterator[str]) -> None:
        self._world.journal.report(self.run_id, problems)


def small_round(world: World, dice: random.Random, variant: str) -> None:
    if variant == "cancelled":
        Errand(world, dice, dice.choice([1, _SPARSE_INTERVAL])).cancel_at_random(5 * SMALL_COUNT)
    else:
        interval = _SPARSE_INTERVAL if variant == "sparse" else 1
        Errand(world, dice, interval).step_by_step(SMALL_COUNT)
