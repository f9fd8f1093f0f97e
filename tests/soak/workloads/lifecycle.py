"""Forks, snapshots, pauses and rollbacks of a family of sandboxes, held to a model."""

import json
import random
import time
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from ramet import RametError, Sandbox, SandboxInfo
from soak import oracles
from soak.workloads import ledger
from soak.world import PATIENCE_SECONDS, World
from stack import wait_until

MOVES = ("write", "fork", "snapshot", "restore", "pause", "resume", "rollback", "destroy")
_MOVE_TO_PHASE = {
    "fork": "fork",
    "capture": "fork",
    "restore": "fork",
    "snapshot": "snapshot",
    "save": "snapshot",
    "pause": "pause",
    "resume": "resume",
    "destroy": "destroy",
}
_MOVES_A_FAMILY = 30
_MOST_MEMBERS, _MOST_SNAPSHOTS = 3, 3
_REST_SECONDS = 5
_OUTPUT_LINES = 200
_IDENTIFY = f"""{ledger.NONCE}; read name </proc/sys/kernel/hostname; echo $nonce $name
cat /run/ramet/identity.json"""


@dataclass
class _Member:
    sandbox: Sandbox
    lines: list[str]
    """The acknowledged writes."""
    since: float
    """Its VM is no older than this, so no earlier kill explains its death."""
    state: str = "running"


class Family:
    def __init__(self, world: World, dice: random.Random) -> None:
        self._world, self._client, self._dice = world, world.client, dice
        self._name = f"family-{uuid.uuid4().hex[:8]}"
        self._labels = {"soak": self._name}
        self._members: list[_Member] = []
        self._snapshots: dict[str, list[str]] = {}
        self._identities: set[str] = set()

    def live(self, is_over: Callable[[], bool]) -> None:
        with self._world.reporting(self._name):
            try:
                for _ in range(_MOVES_A_FAMILY):
                    if is_over():
                        break
                    self._move()
                    self._world.give_way(_REST_SECONDS, tuple(_MOVE_TO_PHASE))
            finally:
                for sandbox in self._client.list(self._labels):
                    sandbox.destroy()
                for snapshot in self._client.snapshots(name=self._name):
                    self._delete(snapshot.snapshot_id)

    def _move(self) -> None:
        move, member = self._choose()
        began = time.monotonic()
        try:
            if member is None:
                self._create()
            else:
                getattr(self, f"_{move}")(member)
            self._world.journal.did(move)
        except RametError as error:
            struck = member is not None and self._was_killed(member)
            if not struck and not self._world.excuses(error, began, self._name):
                raise
            self._world.journal.did("calls that a fault failed")
        self._compare_with_server()

    def _choose(self) -> tuple[str, _Member | None]:
        """A move towards the wanted phase, or else one not made yet, or else any."""
        if not self._members:
            return "create", None
        untried = [move for move in MOVES if move not in self._world.journal.work()]
        move = _MOVE_TO_PHASE.get(self._world.wanted_phase.partition("_")[0])
        move = move or self._dice.choice(untried or MOVES)
        member = self._dice.choice(self._members)
        if move in ("restore", "rollback") and not self._snapshots:
            move = "snapshot"
        if move in ("fork", "restore") and len(self._members) >= _MOST_MEMBERS:
            move = "destroy"
        if member.state == "failed":
            move = self._dice.choice(["rollback", "destroy"]) if self._snapshots else "destroy"
        elif member.state == "paused" and move in ("write", "pause"):
            move = "resume"
        elif member.state == "running" and move == "resume":
            move = "pause"
        return move, member

    def _create(self) -> None:
        began = time.monotonic()
        self._adopt([self._client.sandbox(labels=self._labels)], [], began)

    def _write(self, member: _Member) -> None:
        """Under one key twice, with output that is followed as it comes."""
        line, key = uuid.uuid4().hex, str(uuid.uuid4())
        count = f"n=0; while [ $n -lt {_OUTPUT_LINES} ]; do echo $n; n=$((n + 1)); done"
        command = f"{ledger.append(line)} && {count}"
        pieces: list[str] = []
        member.sandbox.exec(
            command, check=True, idempotency_key=key, on_output=lambda c: pieces.append(c.text)
        )
        member.lines.append(line)
        again = member.sandbox.exec(command, check=True, idempotency_key=key).stdout
        expected = [line, *map(str, range(_OUTPUT_LINES))]
        for where, output in (("that was streamed", "".join(pieces)), ("replayed", again)):
            self._report(oracles.ledger(where, expected, output.splitlines()))

    def _fork(self, member: _Member) -> None:
        self._write_unsynced(member)
        count, key, began = self._dice.choice([1, 1, 2]), str(uuid.uuid4()), time.monotonic()
        children = member.sandbox.fork(count, idempotency_key=key)
        self._report(oracles.same("the number of forks", count, len(children)))
        self._adopt(children, member.lines, began)
        again = member.sandbox.fork(count, idempotency_key=key)
        self._report(oracles.same("a repeated fork", _ids(children), _ids(again)))

    def _snapshot(self, member: _Member) -> None:
        if len(self._snapshots) >= _MOST_SNAPSHOTS:
            self._delete(self._dice.choice(list(self._snapshots)))
        self._write_unsynced(member)
        key = str(uuid.uuid4())
        snapshot_id = member.sandbox.snapshot(self._name, idempotency_key=key).snapshot_id
        self._snapshots[snapshot_id] = list(member.lines)
        again = member.sandbox.snapshot(self._name, idempotency_key=key).snapshot_id
        self._report(oracles.same("a repeated snapshot", snapshot_id, again))

    def _restore(self, _: _Member) -> None:
        snapshot_id, began = self._dice.choice(list(self._snapshots)), time.monotonic()
        restored = self._client.restore(snapshot_id, labels=self._labels)
        self._adopt([restored], self._snapshots[snapshot_id], began)

    def _pause(self, member: _Member) -> None:
        self._write_unsynced(member)
        member.sandbox.pause()
        member.state = "paused"
        wait_until(
            lambda: member.sandbox.sandbox_id not in self._world.host.sandbox_ids(),
            f"the VM of the paused {member.sandbox.sandbox_id} to go",
            PATIENCE_SECONDS,
        )

    def _resume(self, member: _Member) -> None:
        member.since = time.monotonic()
        member.sandbox.resume()
        member.state = "running"
        self._report(ledger.check(member.sandbox, member.lines))

    def _rollback(self, member: _Member) -> None:
        snapshot_id, began = self._dice.choice(list(self._snapshots)), time.monotonic()
        member.sandbox.rollback(snapshot_id)
        member.lines = list(self._snapshots[snapshot_id])
        member.state, member.since = "running", began
        self._report(ledger.check(member.sandbox, member.lines))

    def _destroy(self, member: _Member) -> None:
        try:
            if member.state == "running":
                self._report(ledger.check(member.sandbox, member.lines))
        finally:
            member.sandbox.destroy()
            self._members.remove(member)

    def _delete(self, snapshot_id: str) -> None:
        self._client.delete_snapshot(snapshot_id)
        self._snapshots.pop(snapshot_id, None)

    def _write_unsynced(self, member: _Member) -> None:
        if member.state == "running":
            self._write(member)

    def _adopt(self, sandboxes: Sequence[Sandbox], lines: list[str], since: float) -> None:
        self._members += [_Member(sandbox, list(lines), since) for sandbox in sandboxes]
        for sandbox in sandboxes:
            printed = sandbox.exec(f"{ledger.CREATE}; {_IDENTIFY}", check=True).stdout
            nonce, hostname, identity = printed.split(maxsplit=2)
            names = (hostname, json.loads(identity)["sandbox_id"])
            self._report(oracles.same("a guest's names", (sandbox.sandbox_id,) * 2, names))
            own = (sandbox.sandbox_id, sandbox.token, nonce)
            self._report(oracles.unique("ids, tokens or random numbers", [*self._identities, *own]))
            self._identities.update(own)
            self._report(ledger.check(sandbox, lines))

    def _compare_with_server(self) -> None:
        """Whatever became of a call, nothing is half made and nothing died by itself."""
        expected = _ids(member.sandbox for member in self._members)
        live = _ids(self._client.list(self._labels))
        self._report(oracles.same_set("the live sandboxes", expected, live))
        stored = [each.snapshot_id for each in self._client.snapshots(name=self._name)]
        self._report(oracles.same_set("the snapshots", self._snapshots, stored))
        for member in self._members:
            info = _settled(member.sandbox)
            if info.state == "failed" and info.reason and self._was_killed(member):
                member.state = "failed"
            what = f"the state of {info.sandbox_id} (reason: {info.reason})"
            self._report(oracles.same(what, member.state, info.state))
            member.state = info.state

    def _was_killed(self, member: _Member) -> bool:
        return self._world.journal.was_killed(member.sandbox.sandbox_id, member.since)

    def _report(self, problems: Iterable[str]) -> None:
        self._world.journal.report(self._name, problems)


def _ids(sandboxes: Iterable[Sandbox]) -> list[str]:
    return [sandbox.sandbox_id for sandbox in sandboxes]


def _settled(sandbox: Sandbox) -> SandboxInfo:
    def settled() -> SandboxInfo | None:
        info = sandbox.info()
        return None if info.state in ("pausing", "resuming") else info

    return wait_until(settled, f"{sandbox.sandbox_id} to settle", PATIENCE_SECONDS)
