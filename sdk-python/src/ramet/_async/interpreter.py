"""Running Python in one sandbox's IPython kernel."""

from ramet import _code_calls
from ramet._answers import Handle
from ramet._async.connection import AsyncConnection
from ramet._code_records import CodeResult


class AsyncSandboxInterpreter:
    _connection: AsyncConnection
    _handle: Handle

    async def run_code(
        self, code: str, *, timeout: float | None = None, idempotency_key: str | None = None
    ) -> CodeResult:
        """Runs code once, as a notebook runs a cell. Its variables stay, also in forks.

        An exception in the code, or the kernel's death, is the result's `error`.

        Args:
            code: Python, with IPython's `%magics` and `!commands`. At most 1,000,000 bytes.
            timeout: Seconds of running after which it is stopped, as by `interrupt_code`.
                Default none.
            idempotency_key: A call that repeats it gets the same run's result.

        Raises:
            InvalidRequest: The sandbox has no `python3` with IPython.
        """
        call = _code_calls.run(self._handle.sandbox_id, code, timeout, idempotency_key)
        return _code_calls.code_result(await self._connection.send(call))

    async def interrupt_code(self, *, idempotency_key: str | None = None) -> bool:
        """Raises `KeyboardInterrupt` in the code that is running, and says whether any was.

        The variables stay, unless the code still runs 10 s later: then the kernel is killed.
        """
        call = _code_calls.interrupt(self._handle.sandbox_id, idempotency_key)
        return _code_calls.was_interrupted(await self._connection.send(call))
