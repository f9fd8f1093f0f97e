"""What has happened in one soak: the faults, the work done and the violations."""

import math
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

Disk = Literal["host", "catalog"]


@dataclass(frozen=True)
class Kill:
    sandbox_id: str
    at: float


@dataclass
class _Shortage:
    disk: Disk
    end: float = math.inf


class Journal:
    """Shared by every thread. Times are `time.monotonic()`."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._start = time.monotonic()
        self._kills: list[Kill] = []
        self._shortages: list[_Shortage] = []
        self._work: Counter[str] = Counter()
        self.last_work_at = self._start
        self.faults: list[dict[str, Any]] = []
        self.histories: dict[str, dict[str, int]] = {}
        self.violations: list[dict[str, Any]] = []

    def elapsed_seconds(self) -> float:
        return time.monotonic() - self._start

    def say(self, text: str) -> None:
        minutes, seconds = divmod(int(self.elapsed_seconds()), 60)
        with self._lock:
            print(f"{time.strftime('%H:%M:%S')} {minutes:3}:{seconds:02} {text}", flush=True)

    def struck(self, kind: str, phase: str | None, detail: str) -> None:
        self.faults.append({**self._now(), "kind": kind, "phase": phase, "detail": detail})
        where = f" at {phase}" if phase else ""
        self.say(f"fault {len(self.faults)}: {kind}{where}: {detail}")

    def report(self, subject: str, problems: Iterable[str]) -> None:
        for problem in problems:
            self.violations.append({**self._now(), "subject": subject, "problem": problem})
            self.say(f"VIOLATION in {subject}: {problem}")

    def did(self, what: str, count: int = 1) -> None:
        with self._lock:
            self._work[what] += count
            self.last_work_at = time.monotonic()

    def work(self) -> dict[str, int]:
        with self._lock:
            return dict(sorted(self._work.items()))

    def killing(self, sandbox_id: str) -> None:
        """Called before the signal, so that no workload sees a death that is not yet on record."""
        self._kills.append(Kill(sandbox_id, time.monotonic()))

    def kills(self, since: float) -> list[Kill]:
        return [kill for kill in list(self._kills) if kill.at >= since]

    def was_killed(self, sandbox_id: str, since: float) -> bool:
        return any(kill.sandbox_id == sandbox_id for kill in self.kills(since))

    @contextmanager
    def shortage(self, disk: Disk) -> Iterator[None]:
        shortage = _Shortage(disk)
        self._shortages.append(shortage)
        try:
            yield
        finally:
            shortage.end = time.monotonic()

    def was_full(self, disk: Disk, since: float) -> bool:
        return any(each.disk == disk and each.end >= since for each in list(self._shortages))

    def _now(self) -> dict[str, Any]:
        return {"time": time.strftime("%FT%T%z"), "second": round(self.elapsed_seconds(), 1)}
