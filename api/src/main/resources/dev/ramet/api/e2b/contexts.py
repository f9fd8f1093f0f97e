"""Stays in the guest, and serves E2B's code contexts, each with a kernel of the SDK's interpreter.

A request is the relay's Python, its folder and the kernel's source, each ended by a NUL, and then
JSON. The answer is lines of JSON: a head with a status, and for a run its events. This must run on
Python 3.8.
"""

import codecs
import json
import os
import select
import socket
import struct
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from supervisor import Kernel, Launch, environment_of, in_background

DEFAULT = "default"
MAX_CONTEXTS = 32
# With the kernel's 8 MiB of results, a run stays within what the guest agent keeps of a command.
MAX_OUTPUT_BYTES = 7 * 1024 * 1024
GRACE_SECONDS = 10
FIELDS = {
    "text/plain": "text",
    "text/html": "html",
    "text/markdown": "markdown",
    "text/latex": "latex",
    "image/svg+xml": "svg",
    "image/png": "png",
    "image/jpeg": "jpeg",
    "application/pdf": "pdf",
    "application/json": "json",
    "application/javascript": "javascript",
}


class Refusal(Exception):
    """Has a status and a message."""


class Answer:
    def __init__(self, relay: socket.socket) -> None:
        self.relay = relay
        self._lock = threading.Lock()
        self._output_bytes = 0

    def send(self, **fields: object) -> int:
        line = json.dumps(fields).encode() + b"\n"
        with self._lock, suppress(OSError):
            self.relay.sendall(line)
        return len(line)

    def print(self, stream: str, text: str) -> None:
        if self._output_bytes < MAX_OUTPUT_BYTES:
            self._output_bytes += self.send(type=stream, text=text, timestamp=time.time_ns())
            if self._output_bytes >= MAX_OUTPUT_BYTES:
                note = "\n[ramet: the rest of this run's output is dropped]\n"
                self.send(type="stderr", text=note, timestamp=time.time_ns())


class Stream:
    """A pipe that is always read, so that a background job never blocks."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._readable, self.writable = os.pipe()
        os.set_blocking(self._readable, False)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._lock = threading.Lock()
        self._answer: Answer | None = None
        in_background(self._follow)

    def lead_to(self, answer: "Answer | None") -> None:
        """What has been written so far still goes where it went."""
        with self._lock:
            self._pass_on()
            self._answer = answer

    def _follow(self) -> None:
        is_open = True
        while is_open:
            select.select([self._readable], [], [])
            with self._lock:
                is_open = self._pass_on()
        os.close(self._readable)

    def _pass_on(self) -> bool:
        try:
            data = os.read(self._readable, 1 << 16)
        except BlockingIOError:
            return True
        if (text := self._decoder.decode(data)) and self._answer:
            self._answer.print(self._name, text)
        return bool(data)


class Context:
    def __init__(self, context_id: str, folder: str) -> None:
        self.description = {"id": context_id, "language": "python", "cwd": folder}
        self._streams: Any = Stream("stdout"), Stream("stderr")
        self._turn = threading.Lock()
        self._kernel: Kernel | None = None
        self._cell: object = None
        self._count = 0
        self._is_removed = False

    def run(self, launch: Launch, cell: "dict[str, Any]", answer: Answer) -> None:
        watcher = in_background(self._interrupt_on_hang_up, answer.relay, cell)
        with self._turn:
            if self._is_removed or not watcher.is_alive():
                return
            for stream in self._streams:
                stream.lead_to(answer)
            self._cell = cell
            if self._kernel is None or self._kernel.is_dead:
                folder = os.fsencode(self.description["cwd"])
                self._kernel = Kernel(launch._replace(folder=folder), cell["env"], *self._streams)
                self._count = 0
            self._count += 1
            answer.send(type="number_of_executions", execution_count=self._count)
            outcome = self._kernel.run(cell, None, GRACE_SECONDS)
            for stream in self._streams:
                stream.lead_to(None)
        report(outcome, answer)

    def stop(self, *, for_good: bool) -> None:
        self._interrupt(self._cell)
        with self._turn:
            if self._kernel and not self._kernel.is_dead:
                self._kernel.run({"code": "__import__('os')._exit(0)", "env": {}}, 1, 1)
            self._kernel = None
            if for_good and not self._is_removed:
                self._is_removed = True
                for stream in self._streams:
                    os.close(stream.writable)

    def _interrupt_on_hang_up(self, relay: socket.socket, cell: object) -> None:
        poll = select.poll()
        with suppress(ValueError):  # The answer was quicker than this thread.
            poll.register(relay, select.POLLHUP)
            poll.poll()
        self._interrupt(cell)

    def _interrupt(self, cell: object) -> None:
        if kernel := self._kernel:
            kernel.interrupt(cell)


def report(outcome: Any, answer: Answer) -> None:
    shown = outcome.get("results", [])
    # The cell's value comes after what it displayed, but before the figures that it left open.
    texts = [formats.get("text/plain") for formats in shown]
    value = outcome.get("text")
    main = max((at for at, text in enumerate(texts) if value and text == value), default=None)
    for at, formats in enumerate(shown):
        known = {FIELDS[kind]: data for kind, data in formats.items() if kind in FIELDS}
        extra = {kind: data for kind, data in formats.items() if kind not in FIELDS}
        answer.send(type="result", is_main_result=at == main, extra=extra, **known)
    if outcome.get("truncated"):
        answer.print("stderr", "\n[ramet: results that were too large are cut or dropped]\n")
    if death := outcome.get("death"):
        answer.send(type="error", name="KernelDied", value=obituary(death), traceback="")
    elif outcome["error"]:
        answer.send(type="error", **outcome["error"])
    answer.send(type="end_of_execution")


def obituary(death: Any) -> str:
    if not death["was_ready"]:
        return "The kernel did not start. It needs IPython, and stderr has the cause."
    cause = "ran out of memory" if death["out_of_memory"] else f"exited with {death['exit_code']}"
    return f"The kernel {cause}. Its variables are lost, and the next call starts another."


class Contexts:
    def __init__(self) -> None:
        self._by_id: dict[str, Context] = {}
        self._lock = threading.Lock()

    def serve(self, relay: socket.socket) -> None:
        with relay, suppress(ConnectionError), relay.makefile("rb") as incoming:
            credentials = relay.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
            pid, uid, _ = struct.unpack("iII", credentials)
            # An abstract address has no permissions.
            if uid != os.geteuid():
                return
            python, folder, source, request = incoming.read().split(b"\0", 3)
            answer = Answer(relay)
            try:
                self._act(Launch(python, folder, source), pid, json.loads(request), answer)
            except Refusal as refusal:
                answer.send(status=refusal.args[0], message=refusal.args[1])
            finally:
                relay.shutdown(socket.SHUT_RDWR)

    def _act(self, launch: Launch, pid: int, request: Any, answer: Answer) -> None:
        action, context_id = request["action"], request.get("id", DEFAULT)
        with self._lock:
            if DEFAULT not in self._by_id:
                self._by_id[DEFAULT] = Context(DEFAULT, os.fsdecode(launch.folder))
            if action == "create":
                self._add(context_id, Path(os.fsdecode(launch.folder), request["cwd"]))
            context = self._by_id.get(context_id)
            if context is None:
                raise Refusal(404, f"There is no code context {context_id[:80]!r}.")
            if action == "remove":
                del self._by_id[context_id]
            everything = [each.description for each in self._by_id.values()]
        if action in ("remove", "restart"):
            context.stop(for_good=action == "remove")
        answer.send(status=200, body=everything if action == "list" else context.description)
        if action == "run":
            context.run(launch, {"code": request["code"], "env": environment_of(pid)}, answer)

    def _add(self, context_id: str, folder: Path) -> None:
        if len(self._by_id) >= MAX_CONTEXTS:
            raise Refusal(409, f"A sandbox may have {MAX_CONTEXTS} code contexts. Remove one.")
        if not folder.is_dir():
            raise Refusal(400, f"cwd: {str(folder)!r} is no folder")
        self._by_id[context_id] = Context(context_id, str(folder))


def main() -> None:
    listener, contexts = socket.socket(fileno=int(sys.argv[2])), Contexts()
    while True:
        in_background(contexts.serve, listener.accept()[0])


if __name__ == "__main__":
    main()
