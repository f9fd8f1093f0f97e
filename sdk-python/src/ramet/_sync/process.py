# Generated from _async/process.py by generate_sync.py. Do not edit.
"""A process in a sandbox, which outlives the client that started it."""

import hashlib
import math
from collections.abc import Iterator

from ramet import _arguments, _process_calls
from ramet._errors import RametError, TimedOut
from ramet._output import OutputReader
from ramet._records import ExecResult, OutputChunk, ProcessInfo
from ramet._retry import Deadline
from ramet._sync.connection import Connection

_PIECE_BYTES = _process_calls.MAX_STDIN_BYTES


class Process:
    """From `Sandbox.spawn`, `process` or `processes`. A fork has it under the same id."""

    def __init__(self, connection: Connection, sandbox_id: str, process_id: str) -> None:
        self._connection = connection
        self._id = process_id
        self._path = _process_calls.process_path(sandbox_id, process_id)

    @property
    def process_id(self) -> str:
        """What `Sandbox.process` takes."""
        return self._id

    def info(self) -> ProcessInfo:
        """Fetches whether it runs, and how much it has written."""
        return self._connection.send(_process_calls.info(self._path))

    def output(self, offset: int = 0) -> Iterator[OutputChunk]:
        """Yields the output from an offset, as it comes and each byte once, until the exit.

        Args:
            offset: 0, or the `next_offset` of a chunk or of `info`.
        """
        reader = OutputReader(_arguments.integer("offset", offset), keeps=False)
        while True:
            page = self._connection.send(_process_calls.output(self._path, reader.offset))
            for chunk in reader.read(page):
                yield chunk
            if page.exit is not None:
                return

    def wait(self, timeout: float | None = None) -> ExecResult:
        """Waits for the exit, and returns it with the output from the start.

        Raises:
            TimedOut: It has not ended in `timeout` seconds, and runs on.
        """
        seconds = math.inf if timeout is None else _arguments.seconds("timeout", timeout)
        deadline, reader = Deadline(seconds), OutputReader()
        has_ended = False
        while True:
            call = _process_calls.output(self._path, reader.offset, None, deadline.seconds_left())
            page = self._connection.send(call, deadline)
            for _ in reader.read(page):
                pass
            if page.exit is not None:
                return reader.result(page.exit)
            if deadline.seconds_left() <= 0 and not has_ended:
                # One that has ended is read to its end, however late that is.
                has_ended = (self.info()).exit_code is not None
                if not has_ended:
                    raise TimedOut(f"The process has not ended in {seconds:g} s, and runs on.")

    def write_stdin(self, data: str | bytes, *, idempotency_key: str | None = None) -> None:
        """Adds to its input, once whatever breaks. A string is written as UTF-8.

        Raises:
            Conflict: It has ended, or its input is closed.
            SandboxFull: It has left 1 MiB unread for 30 s.
        """
        whole, key = _arguments.content("data", data), _arguments.idempotency_key(idempotency_key)
        for start in range(0, max(1, len(whole)), _PIECE_BYTES):
            own_key = hashlib.sha256(f"{start} {key}".encode()).hexdigest() if start else key
            piece = whole[start : start + _PIECE_BYTES]
            try:
                self._connection.send(_process_calls.write_stdin(self._path, piece, own_key))
            except RametError as error:
                if start:
                    progress = f"The first {start:,} bytes were written. To go on, repeat the call"
                    cause = str(error).replace(own_key, key)
                    error.args = (f"{progress} with idempotency_key={key!r}. Of the rest: {cause}",)
                raise

    def close_stdin(self, *, idempotency_key: str | None = None) -> None:
        """Ends its input after what was written. On a terminal this types Ctrl-D."""
        self._connection.send(_process_calls.close_stdin(self._path, idempotency_key))

    def resize(self, columns: int, rows: int, *, idempotency_key: str | None = None) -> None:
        """Sets the size of its terminal."""
        size = _process_calls.size(columns, rows)
        self._connection.send(_process_calls.resize(self._path, size, idempotency_key))

    def kill(self, signal: int | str = "KILL", *, idempotency_key: str | None = None) -> None:
        """Signals its process group. `KILL` ends all that it started. After its exit, does nothing.

        Args:
            signal: A name such as `"TERM"`, a member of `signal.Signals`, or Linux's number.
        """
        self._connection.send(_process_calls.send_signal(self._path, signal, idempotency_key))

    def __repr__(self) -> str:
        return f"<Process {self._id}>"
