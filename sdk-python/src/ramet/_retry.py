"""Decides whether and when a failed request is sent again."""

import random
import re
from datetime import datetime, timezone
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from time import monotonic

_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 2.0
# A server that held a request for this long was up, so its failure is a new break.
_HELD_SECONDS = 5.0


class Failure(Enum):
    SILENT = auto()
    """Nothing took the connection, or nothing came over it in time."""
    CUT = auto()
    """The connection was lost while the server had the request."""
    REFUSED = auto()
    """The answer was that the service is unavailable."""
    THROTTLED = auto()
    """The answer was that there are too many requests."""


def retry_after_seconds(header: str) -> float | None:
    """Reads a Retry-After, which is seconds or a date. None if it is neither."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", header):
        return float(header)
    try:
        date = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return None
    date = date.replace(tzinfo=date.tzinfo or timezone.utc)
    return max(0, (date - datetime.now(timezone.utc)).total_seconds())


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._end = monotonic() + seconds

    def seconds_left(self) -> float:
        return self._end - monotonic()


class Backoff:
    """Paces the attempts at one request until a break has lasted `patience` seconds.

    `resumable` says that an attempt keeps the progress of those before it, as a command does.
    """

    def __init__(self, patience: float, *, resumable: bool) -> None:
        self._resumable = resumable
        self._patience = patience
        self._attempt_start = monotonic()
        self._deadline: float | None = None
        self._pause = _FIRST_PAUSE_SECONDS
        self._after_slow_refusal = False

    def pause_after(self, failure: Failure, at_least: float) -> float | None:
        """Seconds to sleep before the next attempt, or None to give up."""
        now = monotonic()
        held = failure is not Failure.SILENT and now - self._attempt_start >= _HELD_SECONDS
        slow_refusal = held and failure is not Failure.CUT
        # A server that is slow to refuse, time after time, is in one long break.
        new_break = self._resumable and held and not (slow_refusal and self._after_slow_refusal)
        self._after_slow_refusal = slow_refusal
        if self._deadline is None or new_break:
            self._deadline = now + self._patience
            self._pause = _FIRST_PAUSE_SECONDS
        if now >= self._deadline or now + at_least > self._deadline:
            return None
        # The random part also spreads out callers that were all told the same time.
        pause = min(at_least + self._pause * random.uniform(0.5, 1), self._deadline - now)
        self._pause = min(self._pause * 2, _LONGEST_PAUSE_SECONDS)
        self._attempt_start = now + pause
        return pause
