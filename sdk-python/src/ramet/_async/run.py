"""One checkpointed run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import PurePath
from typing import Any

from ramet import _arguments, _calls, _output, _run_calls
from ramet._artifacts import FileReader
from ramet._async import runtime, transfers
from ramet._async.connection import AsyncConnection
from ramet._async.sandbox import AsyncSandbox
from ramet._async.templates import attached
from ramet._errors import CommandFailed, Conflict, SandboxNotFound, SnapshotNotFound
from ramet._records import ExecResult, OutputChunk, Snapshot
from ramet._run_calls import StepDraft
from ramet._run_records import RunInfo, Step, StepRecord


class AsyncRun:
    """From `AsyncRamet.start_run` or `run`. It lasts until `finish` or `cancel`.

    If its VM is lost, the server restores the last checkpoint and goes on. Each step's effect
    inside the sandbox happens once. What a step does outside it may happen again.
    """

    def __init__(self, connection: AsyncConnection, run_id: str) -> None:
        self._connection = connection
        self._id = run_id

    @property
    def run_id(self) -> str:
        """Finds it again, from any program."""
        return self._id

    async def info(self) -> RunInfo:
        """Fetches the state, the latest checkpoint and the counts."""
        return await self._connection.send(_run_calls.get(self._id))

    async def step(
        self,
        key: str,
        command: str | Sequence[str],
        files: Mapping[str, str | bytes] | None = None,
        metadata: Mapping[str, Any] | None = None,
        *,
        cwd: str | PurePath | None = None,
        env: Mapping[str, str] | None = None,
        user: str | None = None,
        stdin: str | bytes | None = None,
        timeout: float | None = None,
        check: bool = False,
        on_output: Callable[[OutputChunk], object] | None = None,
        idempotency_key: str | None = None,
    ) -> ExecResult:
        """Runs a command after the earlier steps, and returns once its checkpoint is durable.

        The options that are not listed here are those of `AsyncSandbox.exec`.

        Args:
            key: Names the step. Repeating it returns the recorded result, and runs nothing.
            files: Written before the command.
            metadata: Any JSON object of up to 64 KiB, which `steps` gives back.
            on_output: Not live, since a recovery may undo an attempt. Once the result is
                recorded it is called with all of stdout, and then with all of stderr.

        Raises:
            Conflict: The key was used with other input, or the run ended before this step did.
        """
        _arguments.optional(_arguments.callback, "on_output", on_output)
        request_key = _arguments.idempotency_key(idempotency_key)
        step = Step(
            key, command, files, metadata, cwd=cwd, env=env, user=user, stdin=stdin, timeout=timeout
        )
        record = await self._complete(step, request_key)
        if record.state != "done" or record.result is None:
            raise record.error or Conflict(f"The run ended before the step {key!r} did.")
        if on_output is not None:
            for chunk in _output.recorded_chunks(record.result):
                await runtime.notify(on_output, chunk)
        if check and record.result.exit_code != 0:
            raise CommandFailed(record.result)
        return record.result

    async def submit(self, steps: Iterable[Step], *, idempotency_key: str | None = None) -> None:
        """Queues steps in order, and returns without waiting for them to run.

        Keys that the run knows are skipped, so after a failure it is safe to submit them all again.

        Raises:
            Conflict: A key was used with other input. Steps before it may have been queued.
        """
        request_key = _arguments.idempotency_key(idempotency_key)
        drafts = _arguments.each("steps", steps, Step, partial(StepDraft, reader=FileReader()))
        contents = {data for draft in drafts for data in draft.uploads}
        uploaded = await transfers.upload(self._connection, contents)
        bodies = (draft.body(uploaded) for draft in drafts)
        for call in _run_calls.step_batches(self._id, bodies, request_key):
            await self._connection.send(call)

    async def steps(self) -> list[StepRecord]:
        """Returns every step so far, in order and with its output."""
        records = await self._connection.all_pages(_run_calls.steps(self._id))
        return await transfers.fetch(self._connection, records)

    async def sandbox(self) -> AsyncSandbox:
        """Returns the run's sandbox, to look into or fork. Leaving `async with` leaves it alive.

        A recovery undoes, and does not repeat, what you did in it since the last checkpoint.
        """
        info = await self.info()
        if info.sandbox_id is None:
            raise SandboxNotFound(f"The run {self._id} has no sandbox: its state is {info.state}.")
        handle = await self._connection.send(_calls.get(info.sandbox_id))
        return AsyncSandbox(self._connection, handle, owned=False)

    async def finish(self, *, idempotency_key: str | None = None) -> Snapshot:
        """Waits for the queued steps, destroys the sandbox, and returns the last snapshot.

        Raises:
            Conflict: The run was cancelled.
        """
        info = await self._end("finish", idempotency_key)
        if info.state != "finished":
            raise info.error or Conflict(f"The run {self._id} was {info.state}.")
        if info.snapshot_id is None:
            raise SnapshotNotFound(f"The last snapshot of the run {self._id} has been deleted.")
        last = await self._connection.send(_calls.get_snapshot(info.snapshot_id))
        return attached(self._connection, last)

    async def cancel(self, *, idempotency_key: str | None = None) -> None:
        """Stops it, and returns once its sandbox and checkpoints are gone. The records stay."""
        await self._end("cancel", idempotency_key)

    async def delete(self, *, idempotency_key: str | None = None) -> None:
        """Deletes the records and the checkpoints of one that has ended."""
        await self._connection.send(_run_calls.delete(self._id, idempotency_key))

    async def _complete(self, step: Step, request_key: str) -> StepRecord:
        draft = StepDraft(step, FileReader())
        body = draft.body(await transfers.upload(self._connection, draft.uploads))
        record = await self._connection.send(_run_calls.step(self._id, body, request_key))
        if not _run_calls.step_has_ended(record):
            call = partial(_run_calls.wait_for_step, self._id, step.key)
            record = await self._connection.poll(call, _run_calls.step_has_ended)
        return (await transfers.fetch(self._connection, [record]))[0]

    async def _end(self, verb: str, key: str | None) -> RunInfo:
        info = await self._connection.send(_run_calls.end(self._id, verb, key))
        if _run_calls.has_ended(info):
            return info
        call = partial(_run_calls.wait, self._id, "ended")
        return await self._connection.poll(call, _run_calls.has_ended)

    def __repr__(self) -> str:
        return f"<AsyncRun {self._id}>"
