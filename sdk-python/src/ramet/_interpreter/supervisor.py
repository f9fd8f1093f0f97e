"""Owns the kernel, and answers each relay with one JSON object.

A request is the relay's Python, its folder and the kernel's source, each ended by a NUL, and then a
line of JSON and the code.
"""

from __future__ import annotations

import base64
import json
import os
import queue
import select
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

KEPT_BYTES_AT_EACH_END = 512 * 1024
_MORE_THAN_A_PIPE_HOLDS = 1024 * 1024


def in_background(function: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


class Output:
    """A pipe that outlasts kernels and is always read, so that a background job never blocks."""

    def __init__(self) -> None:
        self._readable, self.writable = os.pipe()
        os.set_blocking(self._readable, False)
        self._lock = threading.Lock()
        self._kept = bytearray()
        self._is_cut = False
        in_background(self._follow)

    def take(self) -> tuple[bytes, bool]:
        """What was written since the last time, and whether its middle is missing."""
        with self._lock:
            self._read()
            taken = bytes(self._kept), self._is_cut
            self._kept, self._is_cut = bytearray(), False
        return taken

    def _follow(self) -> None:
        while select.select([self._readable], [], []):
            with self._lock:
                self._read()

    def _read(self) -> None:
        with suppress(BlockingIOError):
            self._kept += os.read(self._readable, _MORE_THAN_A_PIPE_HOLDS)
        if len(self._kept) > 2 * KEPT_BYTES_AT_EACH_END:
            del self._kept[KEPT_BYTES_AT_EACH_END:-KEPT_BYTES_AT_EACH_END]
            self._is_cut = True


class Launch(NamedTuple):
    """How the caller would start a kernel now. The supervisor's own folder may be gone."""

    python: bytes
    folder: bytes
    source: bytes


class Kernel:
    """One process of kernel.py. All that happens to it arrives in one queue."""

    def __init__(self, launch: Launch, env: dict[str, str], stdout: Output, stderr: Output) -> None:
        self.is_dead = False
        self._is_ready = False
        self._events: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._link, theirs = socket.socketpair()
        self._oom_kills = count_oom_kills()
        with theirs:
            self._process = subprocess.Popen(
                [launch.python, "-", "ramet-kernel", str(theirs.fileno()), launch.folder],
                stdin=subprocess.PIPE,
                stdout=stdout.writable,
                stderr=stderr.writable,
                # Not the workspace, where a `token.py` or a `code.py` would break IPython's import.
                cwd="/",
                env=env,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        in_background(self._await_exit, launch.source, in_background(self._listen))

    def interrupt(self, cell: object) -> None:
        self._events.put({"event": "interrupt", "cell": cell})

    def run(self, cell: object, timeout: float | None, grace: float) -> object:
        # A kernel that is stuck reads nothing, and must still be timed.
        in_background(self._send, cell)
        stop = Stop(timeout, grace)
        has_started = has_signalled = False
        while True:
            event = self._next(stop.seconds_left() if self._is_ready else None)
            kind = event["event"]
            if kind == "ready":
                self._is_ready = True
                stop.restart_clock()
            elif kind == "started":
                has_started = True
            elif kind == "interrupt" and event["cell"] is cell:
                stop.ask()
            elif kind == "deadline" and stop.escalate():
                self._signal(signal.SIGKILL)
            elif kind == "done":
                return {**event, "timed_out": stop.timed_out}
            elif kind == "exit":
                death = self._death(event["status"], stop, has_started=has_started)
                return {"death": death, "timed_out": stop.timed_out}
            if stop.is_asked and has_started and not has_signalled:
                has_signalled = True
                self._signal(signal.SIGINT)

    def _next(self, seconds: float | None) -> dict[str, Any]:
        try:
            return self._events.get(timeout=seconds)
        except queue.Empty:
            return {"event": "deadline"}

    def _death(self, status: int, stop: Stop, *, has_started: bool) -> dict[str, object]:
        self.is_dead = True
        self._link.close()
        was_killed = status == -signal.SIGKILL
        return {
            "exit_code": status if status >= 0 else 128 - status,
            "was_ready": self._is_ready,
            "has_started": has_started,
            "ignored_interrupt": was_killed and stop.is_forced,
            "out_of_memory": was_killed and count_oom_kills() > self._oom_kills,
        }

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, number)

    def _send(self, cell: object) -> None:
        with suppress(OSError):
            self._link.sendall(json.dumps(cell).encode() + b"\n")

    def _listen(self) -> None:
        # A death in the middle of a line is `_await_exit`'s to report.
        with suppress(OSError, ValueError), self._link.makefile("rb") as lines:
            for line in lines:
                event = json.loads(line)
                if event["event"] == "done":
                    self._oom_kills = count_oom_kills()
                self._events.put(event)

    def _await_exit(self, source: bytes, listener: threading.Thread) -> None:
        self._process.communicate(source)
        # Its last events come first. A child of its own may still hold the other end.
        self._link.shutdown(socket.SHUT_RDWR)
        listener.join()
        self._events.put({"event": "exit", "status": self._process.returncode})


class Stop:
    """How far a call is on the way from running, through being asked to stop, to being killed."""

    def __init__(self, timeout: float | None, grace: float) -> None:
        self.is_asked = self.is_forced = self.timed_out = False
        self._allowed, self._grace = timeout, grace
        self.restart_clock()

    def restart_clock(self) -> None:
        self._since = time.monotonic()

    def seconds_left(self) -> float | None:
        if self._allowed is None:
            return None
        return min(max(0, self._since + self._allowed - time.monotonic()), threading.TIMEOUT_MAX)

    def ask(self) -> None:
        if not self.is_asked:
            self.is_asked, self._allowed = True, self._grace
            self.restart_clock()

    def escalate(self) -> bool:
        """Takes the next step, now that time is up. Says whether that is to kill."""
        if self.is_asked:
            self.is_forced, self._allowed = True, None
        else:
            self.timed_out = True
            self.ask()
        return self.is_forced


class Supervisor:
    def __init__(self) -> None:
        self._stdout, self._stderr = Output(), Output()
        self._turn = threading.Lock()
        self._kernel: Kernel | None = None
        self._running: tuple[Kernel, object] | None = None

    def serve(self, relay: socket.socket) -> None:
        with relay, suppress(ConnectionError), relay.makefile("rb") as incoming:
            pid, uid, _ = struct.unpack(
                "iII", relay.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
            )
            # An abstract address has no permissions.
            if uid != os.geteuid():
                return
            python, folder, source, request = incoming.read().split(b"\0", 3)
            header, _, code = request.partition(b"\n")
            options = json.loads(header)
            if options["action"] == "interrupt":
                relay.sendall(json.dumps(self._interrupt()).encode())
                return
            launch, cell = (
                Launch(python, folder, source),
                {"code": code.decode(), "env": environment_of(pid)},
            )
            watcher = in_background(self._interrupt_on_hang_up, relay, cell)
            try:
                with self._turn:
                    answer = self._run(launch, cell, options) if watcher.is_alive() else {}
                relay.sendall(json.dumps(answer).encode())
            finally:
                relay.shutdown(socket.SHUT_RDWR)
                watcher.join()

    def _interrupt_on_hang_up(self, relay: socket.socket, cell: object) -> None:
        """A cell whose relay was killed would keep every later one waiting."""
        poll = select.poll()
        poll.register(relay, select.POLLHUP)
        poll.poll()
        if running := self._running:
            running[0].interrupt(cell)

    def _interrupt(self) -> dict[str, object]:
        if running := self._running:
            kernel, cell = running
            kernel.interrupt(cell)
        return {"interrupted": running is not None}

    def _run(self, launch: Launch, cell: dict[str, Any], options: dict[str, Any]) -> object:
        if self._kernel is None or self._kernel.is_dead:
            self._kernel = Kernel(launch, cell["env"], self._stdout, self._stderr)
        self._running = self._kernel, cell
        try:
            outcome = self._kernel.run(cell, options["timeout"], options["grace"])
        finally:
            self._running = None
        (stdout, is_stdout_cut), (stderr, is_stderr_cut) = self._stdout.take(), self._stderr.take()
        return {
            "outcome": outcome,
            "stdout": base64.b64encode(stdout).decode(),
            "stderr": base64.b64encode(stderr).decode(),
            "truncated": is_stdout_cut or is_stderr_cut,
        }


def environment_of(pid: int) -> dict[str, str]:
    """A relay has the sandbox's variables as they are now, which a fork or a secret changes."""
    entries = os.fsdecode(Path(f"/proc/{pid}/environ").read_bytes()).split("\0")
    return dict(entry.split("=", 1) for entry in entries if "=" in entry)


def count_oom_kills() -> int:
    with suppress(OSError, IndexError):
        return int(Path("/proc/vmstat").read_text().partition("oom_kill ")[2].split()[0])
    return 0


def main() -> None:
    listener, supervisor = socket.socket(fileno=int(sys.argv[2])), Supervisor()
    while True:
        in_background(supervisor.serve, listener.accept()[0])


if __name__ == "__main__":
    main()
