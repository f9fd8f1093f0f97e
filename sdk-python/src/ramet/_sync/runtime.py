"""What the blocking client does differently. `_async/runtime.py` is its counterpart."""

import contextlib
import inspect
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from ramet._errors import InvalidRequest

_T = TypeVar("_T")

sleep = time.sleep
uncancellable = contextlib.nullcontext
iterate = iter


def blocking(function: Callable[[_T], object], value: _T) -> None:
    function(value)


def notify(callback: Callable[[_T], object], value: _T) -> None:
    outcome = callback(value)
    if inspect.iscoroutine(outcome):
        outcome.close()
        raise InvalidRequest("A callback that is a coroutine function needs AsyncRamet.")


def run_all(jobs: Sequence[Callable[[], None]], at_once: int) -> None:
    """Runs every job, whichever of them fail, and then raises the first job's error, if any."""
    with ThreadPoolExecutor(at_once, thread_name_prefix="ramet") as pool:
        futures = [pool.submit(job) for job in jobs]
    for future in futures:
        future.result()
