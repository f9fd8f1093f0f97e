"""The checks, apart from any server. Each yields what is wrong, and nothing if all is well."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from ramet import RametError, SandboxFailed, SnapshotUnusable

# A collection that meets a corrupt chunk first drops it, and it is then missing.
_DAMAGE = re.compile("chunk [0-9a-f]+ is missing|corrupt|damaged", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    """A candidate whose outcome is known beforehand."""

    name: str
    score: int
    fails_in: str | None = None
    """`command`, `judge`, or None if it passes."""


@dataclass(frozen=True)
class Outcome:
    name: str
    status: str
    score: float | None
    nonce: str
    """What its command printed, which is new each time that it runs."""
    attempts: int


@dataclass(frozen=True)
class Event:
    sequence: int
    type: str
    candidate: str | None


def same(what: str, expected: object, found: object) -> Iterator[str]:
    if found != expected:
        yield f"{what} should be {expected!r}, and is {found!r}"


def same_set(what: str, expected: Collection[str], found: Collection[str]) -> Iterator[str]:
    if missing := set(expected) - set(found):
        yield f"{what} lack {sorted(missing)}"
    if extra := set(found) - set(expected):
        yield f"{what} should not include {sorted(extra)}"


def unique(what: str, values: Iterable[str]) -> Iterator[str]:
    if repeated := [value for value, count in Counter(values).items() if count > 1]:
        yield f"{what} repeat: {repeated}"


def ledger(where: str, expected: Sequence[str], found: Sequence[str]) -> Iterator[str]:
    """Each line once, and in order."""
    for number, (wanted, line) in enumerate(zip_longest(expected, found), start=1):
        if line != wanted:
            yield (
                f"the ledger {where} has {len(found)} lines of {len(expected)},"
                f" and line {number} is {line!r} in place of {wanted!r}"
            )
            return


def right_winner(strategy: str, entries: Sequence[Entry]) -> str | None:
    passing = [entry for entry in entries if entry.fails_in is None]
    if strategy == "all" or not passing:
        return None
    if strategy == "first_pass":
        [only] = passing
        return only.name
    # Both take the first of equals, as ties go to list order.
    return (max if strategy == "highest" else min)(passing, key=lambda entry: entry.score).name


def verdicts(
    entries: Sequence[Entry], outcomes: Sequence[Outcome], *, stopped_early: bool
) -> Iterator[str]:
    """No fault shows in a candidate's status or score."""
    yield from unique("candidates", (outcome.name for outcome in outcomes))
    by_name = {outcome.name: outcome for outcome in outcomes}
    yield from same_set("the candidates", [entry.name for entry in entries], by_name)
    for entry in entries:
        outcome = by_name.get(entry.name)
        if outcome is None or (stopped_early and outcome.status == "cancelled"):
            continue
        expected = ("failed", None) if entry.fails_in else ("passed", entry.score)
        yield from same(f"the verdict on {entry.name}", expected, (outcome.status, outcome.score))
        if not outcome.nonce:
            yield f"the output of {entry.name} is lost"
    yield from unique("nonces", (outcome.nonce for outcome in outcomes if outcome.nonce))


def finished_once(
    early: Iterable[Outcome], final: Sequence[Outcome], events: Sequence[Event]
) -> Iterator[str]:
    """`early` are the results that could be read while the evaluation ran."""
    by_name = {outcome.name: outcome for outcome in final}
    for outcome in early:
        yield from same(f"the finished {outcome.name}", outcome, by_name.get(outcome.name))
    finished: set[str | None] = set()
    for event in events:
        if event.type.startswith("candidate_") and event.candidate in finished:
            yield f"{event.candidate} has {event.type} after it had finished"
        if event.type == "candidate_finished":
            finished.add(event.candidate)
    if silent := [o.name for o in final if o.status != "cancelled" and o.name not in finished]:
        yield f"no event says that {silent} finished"
    sequences = [event.sequence for event in events]
    if sequences != list(range(1, len(events) + 1)):
        yield f"the events are not numbered 1 to {len(events)}: {sequences!r:.300}"


def retried_for_cause(
    outcomes: Iterable[Outcome], kills: Mapping[str, int], unattributed_kills: int
) -> Iterator[str]:
    retries = {each.name: each.attempts - 1 - kills.get(each.name, 0) for each in outcomes}
    unexplained = {name: count for name, count in retries.items() if count > 0}
    if sum(unexplained.values()) > unattributed_kills:
        yield f"these ran again more often than their VMs were killed: {unexplained}"


def at_most(what: str, limit: int, found: int) -> Iterator[str]:
    if found > limit:
        yield f"{what} should be at most {limit:,}, and is {found:,}"


def damaged_read(outcome: bytes | RametError) -> Iterator[str]:
    """`outcome` is what came of reading a corrupt chunk, other than its true content."""
    if isinstance(outcome, bytes):
        yield f"the read gave {len(outcome)} wrong bytes, {outcome.count(0)} of them zeros"
    elif not isinstance(outcome, SandboxFailed | SnapshotUnusable):
        yield f"the read failed as {outcome.code}: {outcome}"
    elif not _DAMAGE.search(str(outcome)):
        yield f"the failure does not give the reason: {outcome}"
