"""Each check passes what is right, and catches a violation that is planted in it."""

import random
from dataclasses import replace

import pytest

from ramet import RametError, SandboxFailed, SnapshotUnusable
from soak import oracles
from soak.faults.corruption import flip_in_packs
from soak.journal import Journal
from soak.leaks import in_store
from soak.oracles import Entry, Event, Outcome
from soak.workloads.evaluations import STRATEGIES, entries_for

ENTRIES = [Entry("a", 1), Entry("b", 9, "judge"), Entry("c", 5), Entry("d", 5), Entry("e", 1)]
A, B = Outcome("a", "passed", 1, "n1", 1), Outcome("b", "failed", None, "n2", 1)
EVENTS = [
    Event(1, "started", None),
    Event(2, "candidate_finished", "a"),
    Event(3, "candidate_finished", "b"),
    Event(4, "finished", "a"),
]
CLEAN_STORE = {
    "snapshot_ids": [],
    "capture_ids": [],
    "vm_ids": [],
    "tenant_chunks": 0,
    "garbage_chunks": 0,
    "stored_chunks": 70,
}


@pytest.mark.parametrize("found", ["13", "12", "1223", "132", "1234", ""])
def test_a_ledger_with_a_line_lost_repeated_or_moved(found):
    assert not any(oracles.ledger("here", "123", "123"))
    assert any(oracles.ledger("here", "123", found))


def test_the_right_winner_passes_and_is_the_first_of_equals():
    assert oracles.right_winner("highest", ENTRIES) == "c"
    assert oracles.right_winner("lowest", ENTRIES) == "a"
    assert oracles.right_winner("first_pass", ENTRIES[1:3]) == "c"
    assert oracles.right_winner("all", ENTRIES) is None


@pytest.mark.parametrize("strategy", [each for each in STRATEGIES if each != "all"])
def test_generated_entries_always_have_a_right_winner(strategy):
    for seed in range(50):
        assert oracles.right_winner(strategy, entries_for(strategy, 3, random.Random(seed)))


@pytest.mark.parametrize(
    "planted",
    [
        [B],
        [A, A, B],
        [replace(A, status="failed"), B],
        [replace(A, status="error"), B],
        [replace(A, status="cancelled"), B],
        [replace(A, score=2), B],
        [replace(A, nonce=""), B],
        [A, replace(B, nonce=A.nonce)],
        [A, replace(B, status="passed", score=9)],
    ],
)
def test_a_wrong_verdict(planted):
    assert not any(oracles.verdicts(ENTRIES[:2], [A, B], stopped_early=False))
    assert any(oracles.verdicts(ENTRIES[:2], planted, stopped_early=False))


def test_only_an_evaluation_that_stopped_early_may_cancel_a_candidate():
    cancelled = Outcome("b", "cancelled", None, "", 0)
    assert not any(oracles.verdicts(ENTRIES[:2], [A, cancelled], stopped_early=True))


@pytest.mark.parametrize(
    ("final", "events"),
    [
        ([replace(A, nonce="n3"), B], EVENTS),
        ([replace(A, attempts=2), B], EVENTS),
        ([A, B], [*EVENTS, Event(5, "candidate_finished", "a")]),
        ([A, B], [*EVENTS, Event(5, "candidate_started", "a")]),
        ([A, B], EVENTS[:2]),
        ([A, B], EVENTS[1:]),
    ],
)
def test_a_finished_candidate_that_reran_or_a_lost_event(final, events):
    assert not any(oracles.finished_once([A], [A, B], EVENTS))
    assert any(oracles.finished_once([A], final, events))


def test_a_retry_needs_a_kill_of_its_own():
    retried = [replace(A, attempts=3), B]
    assert not any(oracles.retried_for_cause(retried, {"a": 2}, 0))
    assert not any(oracles.retried_for_cause(retried, {"a": 1}, 1))
    assert any(oracles.retried_for_cause(retried, {"a": 1, "b": 5}, 0))
    assert any(oracles.retried_for_cause(retried, {}, 1))


def test_a_damaged_read_must_fail_and_say_why():
    assert not any(oracles.damaged_read(SnapshotUnusable("The snapshot is damaged.")))
    assert not any(oracles.damaged_read(SandboxFailed("its disk failed: chunk 1f is corrupt")))
    assert not any(oracles.damaged_read(SandboxFailed("its disk failed: chunk 1f is missing")))
    for planted in (bytes(16), SandboxFailed("it exited"), RametError("corrupt")):
        assert any(oracles.damaged_read(planted))


def test_a_half_made_fork_a_shared_identity_and_a_bound():
    assert not any(oracles.same_set("them", ["a", "b"], ["b", "a"]))
    assert any(oracles.same_set("them", ["a"], ["a", "b"]))
    assert any(oracles.same_set("them", ["a", "b"], ["a"]))
    assert not any(oracles.unique("ids", "ab"))
    assert any(oracles.unique("ids", "aba"))
    assert not any(oracles.at_most("it", 2, 2))
    assert any(oracles.at_most("it", 2, 3))


@pytest.mark.parametrize("field", CLEAN_STORE)
def test_a_leak_in_the_store(field):
    leak = ["left"] if field.endswith("ids") else CLEAN_STORE[field] + 1
    assert not any(in_store(CLEAN_STORE, CLEAN_STORE))
    assert any(in_store(CLEAN_STORE, CLEAN_STORE | {field: leak}))


def test_a_fault_excuses_nothing_that_began_after_it(monkeypatch):
    journal = Journal()
    monkeypatch.setattr("time.monotonic", lambda: 10)
    journal.killing("sb1")
    with journal.shortage("host"):
        assert journal.was_full("host", since=11)
    assert journal.was_killed("sb1", since=9)
    assert journal.was_full("host", since=9)
    assert not journal.was_killed("sb1", since=11)
    assert not journal.was_killed("sb2", since=9)
    assert not journal.was_full("host", since=11)
    assert not journal.was_full("catalog", since=9)


def test_corruption_changes_each_copy_and_nothing_else(tmp_path):
    (tmp_path / "hit").write_bytes(b"..mark..mark")
    (tmp_path / "other").write_bytes(b"..mask..")
    assert flip_in_packs(tmp_path, b"mark", 0) == ["hit"]
    assert (tmp_path / "hit").read_bytes() == b"..\x92ark..\x92ark"
    assert (tmp_path / "other").read_bytes() == b"..mask.."
