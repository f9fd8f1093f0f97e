"""One best-of-N."""

import math
from collections.abc import AsyncIterator
from functools import partial

from ramet import _arguments, _evaluation_calls
from ramet._async import transfers
from ramet._async.connection import AsyncConnection
from ramet._evaluation_records import (
    CandidateResult,
    EvaluationEvent,
    EvaluationInfo,
    EvaluationResult,
)


class AsyncEvaluation:
    """From `AsyncRamet.best_of` or `evaluation`. It runs on the server, with or without you."""

    def __init__(self, connection: AsyncConnection, evaluation_id: str) -> None:
        self._connection = connection
        self._id = evaluation_id

    @property
    def evaluation_id(self) -> str:
        """Finds it again, from any program."""
        return self._id

    async def info(self) -> EvaluationInfo:
        """Fetches the state and the progress."""
        return await self._connection.send(_evaluation_calls.get(self._id))

    async def events(self, after: int = 0) -> AsyncIterator[EvaluationEvent]:
        """Yields each event once and in order, as they happen, until the evaluation has ended.

        Args:
            after: The `sequence` of the last event that you have seen.
        """
        while True:
            page = await self._connection.poll(
                partial(_evaluation_calls.events, self._id, after),
                lambda page: page.ended or bool(page.events),
            )
            for event in page.events:
                yield event
                after = event.sequence
            # The events of one that has ended may still take several pages.
            if page.ended and (not page.events or page.events[-1].type == "finished"):
                return

    async def result(self, timeout: float | None = None) -> EvaluationResult:
        """Waits for the end, and returns the ranking with every log, diff and collected file.

        Args:
            timeout: Seconds to wait for the end. Default no limit.

        Raises:
            TimedOut: It has not ended in time, and goes on.
            RametError: The evaluation itself failed, which no candidate can cause.
        """
        limit = math.inf if timeout is None else _arguments.seconds("timeout", timeout)
        info = await self._end(limit)
        if info.state == "failed" and info.error is not None:
            raise info.error
        candidates = await self.candidates()
        return EvaluationResult(
            evaluation_id=self._id,
            state=info.state,
            candidates=candidates,
            winner=next((each for each in candidates if each.name == info.winner), None),
            snapshot_id=info.snapshot_id,
            timed_out=info.timed_out,
        )

    async def candidates(self) -> list[CandidateResult]:
        """Returns the candidates as they are now: ranked after the end, else in list order."""
        records = await self._connection.all_pages(_evaluation_calls.candidates(self._id))
        return await transfers.fetch(self._connection, records)

    async def cancel(self, *, idempotency_key: str | None = None) -> None:
        """Stops it, and returns once its sandboxes are gone. One that has ended stays as it is."""
        info = await self._connection.send(_evaluation_calls.cancel(self._id, idempotency_key))
        if not _evaluation_calls.has_ended(info):
            await self._end(math.inf)

    async def delete(self, *, idempotency_key: str | None = None) -> None:
        """Deletes the records of one that has ended. The sandboxes and snapshot it kept stay."""
        await self._connection.send(_evaluation_calls.delete(self._id, idempotency_key))

    async def _end(self, timeout_seconds: float) -> EvaluationInfo:
        call = partial(_evaluation_calls.wait, self._id, "ended")
        return await self._connection.poll(call, _evaluation_calls.has_ended, timeout_seconds)

    def __repr__(self) -> str:
        return f"<AsyncEvaluation {self._id}>"
