# Generated from _async/watch.py by generate_sync.py. Do not edit.
"""Changes to a sandbox's files."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from ramet import _arguments, _file_calls
from ramet._errors import SandboxFailed, SandboxNotFound, SandboxPaused, TimedOut
from ramet._records import FileEvent
from ramet._retry import Deadline
from ramet._sync import runtime
from ramet._sync.connection import Connection


class Watch:
    """From `Sandbox.watch`. It ends by itself if it is not read for an hour."""

    def __init__(self, connection: Connection, route: str, offset: int) -> None:
        self._connection, self._route, self._offset = connection, route, offset
        self._unseen: deque[FileEvent] = deque()
        self._has_ended = False

    def events(self, timeout: float | None = None) -> Iterator[FileEvent]:
        """Yields each change once, in order, until the watched folder goes. A later call goes on.

        Raises:
            TimedOut: There was none for `timeout` seconds.
        """
        seconds = math.inf if timeout is None else _arguments.seconds("timeout", timeout)
        deadline = Deadline(seconds)
        while self._unseen or not self._has_ended:
            if self._unseen:
                yield self._unseen.popleft()
                deadline = Deadline(seconds)
                continue
            call = _file_calls.events(self._route, self._offset, deadline.seconds_left())
            page = self._connection.send(call, deadline)
            self._unseen += page.events
            self._offset, self._has_ended = page.next_offset, self._has_ended or page.ended
            if not (page.events or self._has_ended) and deadline.seconds_left() <= 0:
                raise TimedOut(f"Nothing has changed in {seconds:g} s. The watch goes on.")

    def close(self) -> None:
        """Stops watching. Twice is fine."""
        self._has_ended = True
        with runtime.uncancellable(), suppress(SandboxNotFound, SandboxFailed, SandboxPaused):
            self._connection.send(_file_calls.stop_watch(self._route))

    def __enter__(self) -> Watch:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
