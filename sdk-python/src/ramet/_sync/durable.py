# Generated from _async/durable.py by generate_sync.py. Do not edit.
"""The client's calls for work that outlives the caller: evaluations and runs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import PurePath

from ramet import _evaluation_calls, _run_calls
from ramet._call import Call
from ramet._egress import Egress
from ramet._evaluation_records import Candidate, EvaluationInfo
from ramet._records import Snapshot
from ramet._run_records import RunInfo
from ramet._secrets import Secret
from ramet._sync import transfers
from ramet._sync.connection import Connection
from ramet._sync.evaluation import Evaluation
from ramet._sync.run import Run
from ramet._sync.sandbox import Sandbox


class DurableWork:
    _connection: Connection

    def best_of(
        self,
        source: Sandbox | Snapshot | str,
        candidates: Iterable[Candidate],
        judge: str | Sequence[str] | None = None,
        score: str | Sequence[str] | None = None,
        strategy: str = "highest",
        concurrency: int | None = None,
        candidate_timeout: float | None = None,
        total_timeout: float | None = None,
        collect: Sequence[str | PurePath] | None = None,
        keep: str = "winner",
        *,
        egress: Egress | None = None,
        secrets: Mapping[str, Secret | str] | None = None,
        api_access: bool | None = None,
        idempotency_key: str | None = None,
    ) -> Evaluation:
        """Tries each candidate in its own fork of the source. Returns once that is captured.

        Args:
            source: A sandbox or a snapshot, its id, or a sandbox's name.
            candidates: 1 to 10,000. Ties go to the earlier one.
            judge: A command. A candidate passes if its own command and then this exit with 0.
                Without one, its own command decides.
            score: A command that prints a number, for each candidate that passes.
            strategy: The `highest` or `lowest` score wins; or `first_pass`, which stops the
                rest; or `all`, which only runs them.
            concurrency: How many run at once. Default 4.
            candidate_timeout: Seconds for each. Default none.
            total_timeout: Seconds for all together. Default none.
            collect: Files, folders or globs to bring back from each.
            keep: Whose sandboxes stay alive: `winner`, `all` or `none`.
            egress: Replaces what the candidates inherit from the source, as do the next two.
            secrets: As for `Ramet.sandbox`.
            api_access: As for `Ramet.sandbox`.
            idempotency_key: A call that repeats it gets the same evaluation.
        """
        draft = _evaluation_calls.Draft(
            source,
            candidates,
            idempotency_key,
            judge=judge,
            score=score,
            strategy=strategy,
            concurrency=concurrency,
            candidate_timeout=candidate_timeout,
            total_timeout=total_timeout,
            collect=collect,
            keep=keep,
            egress=egress,
            secrets=secrets,
            api_access=api_access,
        )
        uploaded = transfers.upload(self._connection, draft.uploads)
        info = self._connection.send(draft.call(uploaded))
        if info.state == "starting":
            self._started(partial(_evaluation_calls.wait, info.evaluation_id, "started"))
        return Evaluation(self._connection, info.evaluation_id)

    def evaluation(self, evaluation_id: str) -> Evaluation:
        """Finds an evaluation by its id, or raises `NotFound`."""
        info = self._connection.send(_evaluation_calls.get(evaluation_id))
        return Evaluation(self._connection, info.evaluation_id)

    def evaluations(self, *, state: str | None = None) -> list[Evaluation]:
        """Returns every evaluation, or those in one state."""
        found = self._connection.all_pages(_evaluation_calls.evaluations(state))
        return [Evaluation(self._connection, info.evaluation_id) for info in found]

    def start_run(
        self,
        source: Sandbox | Snapshot | str | None = None,
        template: str | None = None,
        run_id: str | None = None,
        *,
        vcpus: int | None = None,
        memory_mib: int | None = None,
        disk_mib: int | None = None,
        env: Mapping[str, str] | None = None,
        labels: Mapping[str, str] | None = None,
        egress: Egress | None = None,
        secrets: Mapping[str, Secret | str] | None = None,
        api_access: bool | None = None,
        checkpoint_every: int | None = None,
        keep_checkpoints: int | None = None,
        capacity_timeout: float | None = None,
        idempotency_key: str | None = None,
    ) -> Run:
        """Starts a checkpointed run in a sandbox of its own, or reattaches to `run_id`.

        The options that are not listed here are those of `Ramet.sandbox`.

        Args:
            source: A sandbox or a snapshot to fork, its id, or a sandbox's name.
            template: To start from instead, with the three sizes. Default `base`.
            run_id: A name of your own. If that run exists, in any state, it is returned.
            checkpoint_every: Steps from one checkpoint to the next. Default 1. A recovery runs
                again those since the last.
            keep_checkpoints: How many of the latest are kept. Default 100; 0 keeps all.
            idempotency_key: A call that repeats it gets the same run.
        """
        call = _run_calls.start(
            idempotency_key,
            source=source,
            template=template,
            run_id=run_id,
            vcpus=vcpus,
            memory_mib=memory_mib,
            disk_mib=disk_mib,
            env=env,
            labels=labels,
            egress=egress,
            secrets=secrets,
            api_access=api_access,
            checkpoint_every=checkpoint_every,
            keep_checkpoints=keep_checkpoints,
            capacity_timeout=capacity_timeout,
        )
        info = self._connection.send(call)
        if info.state == "starting":
            self._started(partial(_run_calls.wait, info.run_id, "started"))
        return Run(self._connection, info.run_id)

    def run(self, run_id: str) -> Run:
        """Finds a run by its id, or raises `NotFound`."""
        info = self._connection.send(_run_calls.get(run_id))
        return Run(self._connection, info.run_id)

    def runs(self, *, state: str | None = None) -> list[Run]:
        """Returns every run, or those in one state."""
        found = self._connection.all_pages(_run_calls.runs(state))
        return [Run(self._connection, info.run_id) for info in found]

    def _started(self, call: Callable[[float], Call[EvaluationInfo | RunInfo]]) -> None:
        info = self._connection.poll(call, lambda info: info.state != "starting")
        if info.state == "failed" and info.error is not None:
            raise info.error
