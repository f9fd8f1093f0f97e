"""The server under test, as the workloads and the faults share it."""

import subprocess
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import httpx

from host import Host
from ramet import CapacityExceeded, Ramet, RametError, SandboxNotFound
from soak.journal import Journal
from stack import TIME_SCALE, Stack, wait_until

_T = TypeVar("_T")

# Faults follow one another closely, so one call may meet several outages.
PATIENCE_SECONDS = 300


class _PastFullCatalog(httpx.HTTPTransport):
    """A server that cannot record anything may fail any call. This sends such a call again."""

    def __init__(self, journal: Journal) -> None:
        super().__init__()
        self._journal = journal

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        while True:
            sent = time.monotonic()
            response = super().handle_request(request)
            if response.status_code != 500 or not self._journal.was_full("catalog", sent):
                return response
            response.close()
            wait_until(lambda: not self._journal.was_full("catalog", time.monotonic()), "room")


def _event_count(rows: list[dict[str, Any]]) -> int:
    return sum(int(row.get("historyLength", 0)) for row in rows)


class World:
    def __init__(self, stack: Stack, journal: Journal) -> None:
        self.stack = stack
        self.journal = journal
        self.host = Host(stack.home)
        self.client = Ramet(
            stack.url,
            api_key=stack.api_key,
            retry_timeout=PATIENCE_SECONDS * TIME_SCALE,
            transport=_PastFullCatalog(journal),
        )
        self.faults_over = threading.Event()
        self.wanted_phase = ""
        """The phase that the injector waits for. Workloads steer towards it."""
        self.large_work: list[threading.Thread] = []
        self._labels: dict[str, Mapping[str, str]] = {}

    def close(self) -> None:
        self.client.close()

    def longest_workflow(self, workflow_type: str) -> list[dict[str, Any]]:
        """Temporal's row for each history of the type's longest workflow, once that has ended."""

        def listed() -> list[dict[str, Any]] | None:
            try:
                rows = self.stack.workflows(f"WorkflowType = '{workflow_type}'")
            except subprocess.SubprocessError:
                return None
            by_id: dict[str, list[dict[str, Any]]] = {}
            for row in rows:
                by_id.setdefault(row["execution"]["workflowId"], []).append(row)
            rows = max(by_id.values(), key=_event_count, default=[])
            return rows if all("closeTime" in row for row in rows) else None

        return wait_until(listed, f"the longest {workflow_type} to end", PATIENCE_SECONDS)

    def give_way(self, seconds: float, phases: tuple[str, ...]) -> None:
        """Leaves the cores to the large counts, until a phase with one of these prefixes is due."""
        end = time.monotonic() + seconds
        while time.monotonic() < end and any(each.is_alive() for each in self.large_work):
            if self.wanted_phase.startswith(phases) or self.faults_over.wait(0.1):
                return

    def killed(self, label: str, value: str, since: float) -> list[Mapping[str, str]]:
        """For each kill that may have hit a sandbox with this label, that sandbox's labels.

        They are empty for the child of a fork that was undone, which could be anyone's.
        """
        found = (self._labels_of(kill.sandbox_id) for kill in self.journal.kills(since))
        return [labels for labels in found if not labels or labels.get(label) == value]

    def excuses(self, error: RametError, since: float, owner: str) -> bool:
        """Whether a fault since then may fail a call on the sandboxes labelled `soak=OWNER`."""
        no_room = isinstance(error, CapacityExceeded) and self.journal.was_full("host", since)
        return (
            no_room
            or self.journal.was_full("catalog", since)
            or bool(self.killed("soak", owner, since))
        )

    def past_faults(self, owner: str, call: Callable[[], _T]) -> _T:
        """Repeats a call for as long as faults explain its failures."""
        while True:
            since = time.monotonic()
            try:
                return call()
            except RametError as error:
                if not self.excuses(error, since, owner):
                    raise
                self.journal.did("calls that a fault failed")
                wait_until(lambda: not self.journal.was_full("host", time.monotonic()), "room")

    @contextmanager
    def reporting(self, subject: str) -> Iterator[None]:
        """Turns any exception into a violation, so that the soak goes on."""
        try:
            yield
        except Exception as error:
            request = f" (request {error.request_id})" if isinstance(error, RametError) else ""
            self.journal.report(subject, [f"{error!r}{request}\n{traceback.format_exc()}"])

    def _labels_of(self, sandbox_id: str) -> Mapping[str, str]:
        if sandbox_id not in self._labels:
            try:
                self._labels[sandbox_id] = self.client.get(sandbox_id).info().labels
            except SandboxNotFound:
                return {}
        return self._labels[sandbox_id]
