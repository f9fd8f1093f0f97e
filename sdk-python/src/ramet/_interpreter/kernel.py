"""An IPython shell in this process. It takes cells from the supervisor, as lines of JSON."""

from __future__ import annotations

import asyncio
import base64
import json
import os
import signal
import socket
import subprocess
import sys
import traceback
import warnings
from collections.abc import Callable, Coroutine, Mapping
from contextlib import nullcontext, suppress
from typing import Any

try:
    from IPython.core.displayhook import DisplayHook
    from IPython.core.displaypub import DisplayPublisher
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config
except ModuleNotFoundError as missing:
    sys.exit(f"{sys.executable} has no module {missing.name}.")

MAX_RESULTS_BYTES = 8 * 1024 * 1024
MAX_TEXT_CHARACTERS = 100_000


class Cell:
    """What one call has produced, besides its output."""

    def __init__(self) -> None:
        self.text: str | None = None
        self.results: list[dict[str, Any]] = []
        self.error: dict[str, str] | None = None
        self.truncated = False
        self._room = MAX_RESULTS_BYTES

    def show(self, formats: Mapping[str, Any]) -> None:
        kept = {}
        for kind, value in formats.items():
            data = self.shorten(str(value)) if kind == "text/plain" else value
            encoded = json.dumps(data, default=as_json, skipkeys=True)
            if (size := len(kind) + len(encoded) + 8) > self._room:
                self.truncated = True
            else:
                self._room -= size
                # A copy, since the code may go on to change what it has shown.
                kept[kind] = json.loads(encoded)
        if kept:
            self.results.append(kept)

    def fail(self, error: BaseException, trace: str) -> None:
        try:
            value = str(error)
        except Exception:
            value = "<str() failed>"
        self.error = {
            "name": type(error).__name__,
            "value": self.shorten(value),
            "traceback": self.shorten(trace),
        }

    def shorten(self, text: str) -> str:
        if len(text) <= MAX_TEXT_CHARACTERS:
            return text
        self.truncated = True
        return text[: MAX_TEXT_CHARACTERS // 2] + text[-MAX_TEXT_CHARACTERS // 2 :]


def as_json(value: object) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else repr(value)


class LastValue(DisplayHook):
    shell: Any

    def write_output_prompt(self) -> None:
        """There is no `Out[1]:` here."""

    def write_format_data(self, format_dict: Mapping[str, Any], md_dict: object = None) -> None:
        cell = self.shell.cell
        cell.text = cell.shorten(format_dict.get("text/plain", ""))
        cell.show(format_dict)


class Displays(DisplayPublisher):
    def publish(self, data: Mapping[str, Any], *_: object, **__: object) -> None:
        self.shell.cell.show(data)

    def clear_output(self, wait: bool = False) -> None:
        """A caller gets all that was shown."""


class Shell(InteractiveShell):
    cell = Cell()
    on_start: Callable[[], None]

    async def run_ast_nodes(self, *arguments: Any, **options: Any) -> Any:
        self.on_start()
        return await super().run_ast_nodes(*arguments, **options)

    def _showtraceback(self, etype: object, evalue: BaseException, stb: list[str]) -> None:
        self.cell.fail(evalue, self.InteractiveTB.stb2text(stb))

    def _tee(self, channel: object) -> Any:
        """IPython 9 would keep all that is ever printed."""
        return nullcontext()

    def system(self, cmd: str) -> None:
        """For `!command`. IPython's own merges the two streams, and swallows an interrupt."""
        command = self.var_expand(cmd, depth=1)  # type: ignore[no-untyped-call]
        self.user_ns["_exit_code"] = subprocess.call(command, shell=True)

    def enable_gui(self, gui: object = None) -> None:
        """Matplotlib's inline back end calls this, and needs no event loop."""

    def ask_exit(self) -> None:
        raise SystemExit


class Kernel:
    def __init__(self, link: socket.socket) -> None:
        self._link = link
        self._env = dict(os.environ)
        self._is_interruptible = False
        self._loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self._loop)
        os.environ.setdefault("MPLBACKEND", "module://matplotlib_inline.backend_inline")
        warnings.filterwarnings("ignore", "To exit: use")
        config = Config()
        config.HistoryManager.enabled = False
        self._shell: Any = Shell.instance(
            config=config,
            colors="nocolor",
            xmode="Plain",
            display_page=True,
            displayhook_class=LastValue,
            display_pub_class=Displays,
        )
        self._shell.loop_runner = self._await
        self._shell.on_start = self._on_start

    def serve(self) -> None:
        pid = os.getpid()
        signal.signal(signal.SIGINT, self._on_interrupt)
        self._send(event="ready")
        for line in self._link.makefile("rb"):
            request = json.loads(line)
            self._adopt(request["env"])
            cell = self._run(request["code"])
            for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
                with suppress(Exception):
                    stream.flush()  # type: ignore[union-attr]
            # A child of os.fork() that reaches the end of the cell must not answer too.
            if os.getpid() != pid:
                os._exit(0)
            self._send(
                event="done",
                text=cell.text,
                results=cell.results,
                error=cell.error,
                truncated=cell.truncated,
            )

    def _run(self, code: str) -> Cell:
        cell = self._shell.cell = Cell()
        try:
            try:
                result = self._shell.run_cell(code, store_history=True)
            finally:
                self._is_interruptible = False
            error = result.error_before_exec or result.error_in_exec
        except BaseException as escaped:
            error = escaped
        # IPython has other ways to show some errors, such as an unknown magic.
        if error is not None and cell.error is None:
            cell.fail(error, "".join(traceback.format_exception_only(type(error), error)))
        return cell

    def _on_start(self) -> None:
        """No sooner, because IPython swallows an interrupt in the hooks that precede a cell."""
        if not self._is_interruptible:
            # The last cell may have set a handler of its own.
            signal.signal(signal.SIGINT, self._on_interrupt)
            self._is_interruptible = True
            self._send(event="started")

    def _on_interrupt(self, *_: object) -> None:
        if self._is_interruptible:
            raise KeyboardInterrupt

    def _await(self, cell: Coroutine[Any, Any, object]) -> object:
        task = self._loop.create_task(cell)
        try:
            return self._loop.run_until_complete(task)
        except KeyboardInterrupt:
            # Or it would go on during the next cell that awaits.
            task.cancel()
            self._loop.run_until_complete(asyncio.wait([task]))
            raise

    def _adopt(self, env: dict[str, str]) -> None:
        """Applies only what has changed in the sandbox, so that the code's own settings last."""
        for name in self._env.keys() - env.keys():
            os.environ.pop(name, None)
        os.environ.update(env.items() - self._env.items())
        self._env = env

    def _send(self, **event: object) -> None:
        self._link.sendall(json.dumps(event).encode() + b"\n")


def main() -> None:
    link, workspace = socket.socket(fileno=int(sys.argv[2])), sys.argv[3]
    link.set_inheritable(False)
    sys.argv[:] = [""]
    for stream in (sys.stdout, sys.stderr):
        # By the line, so that a death loses little and a child's output keeps its place.
        stream.reconfigure(  # type: ignore[union-attr]
            encoding="utf-8", errors="backslashreplace", line_buffering=True
        )
    kernel = Kernel(link)
    os.chdir(workspace)
    kernel.serve()


if __name__ == "__main__":
    main()
