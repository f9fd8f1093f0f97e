"""The `ramet` command, run as a user would: in a pipe, or on a terminal."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import sys
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from stack import Stack, wait_until

PROGRAM = str(Path(sys.executable).with_name("ramet"))
# A shell's background job ignores SIGINT, and so would what it starts.
INTERRUPTIBLE = ["env", "--default-signal=INT", PROGRAM]


class Terminal:
    def __init__(self, descriptor: int, process: "subprocess.Popen[bytes]") -> None:
        self._descriptor, self.process = descriptor, process
        self._unread = b""

    def type(self, keys: str) -> None:
        os.write(self._descriptor, keys.encode())

    def resize(self, columns: int, rows: int) -> None:
        fcntl.ioctl(self._descriptor, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def is_raw(self) -> bool:
        return not termios.tcgetattr(self._descriptor)[3] & termios.ICANON

    def expect(self, text: str) -> str:
        """Returns what was shown before it."""

        def has_come() -> bool:
            with suppress(OSError):
                while select.select([self._descriptor], [], [], 0)[0]:
                    self._unread += os.read(self._descriptor, 65536)
            return text.encode() in self._unread

        try:
            wait_until(has_come, repr(text))
        except TimeoutError as error:
            raise TimeoutError(f"{error} It shows {self._unread[-2000:]!r}") from None
        before, _, self._unread = self._unread.partition(text.encode())
        return before.decode(errors="replace")


class Cli:
    def __init__(self, stack: Stack) -> None:
        self.environment = stack.environment | {"TERM": "xterm-256color", "LANG": "C.UTF-8"}

    def run(self, *arguments: object, **options: Any) -> "subprocess.CompletedProcess[bytes]":
        command = [PROGRAM, *map(str, arguments)]
        options = {"env": self.environment, "input": b"", **options}
        return subprocess.run(command, capture_output=True, check=False, **options)

    def __call__(self, *arguments: object) -> str:
        """The output of a call that must succeed."""
        ended = self.run(*arguments)
        assert ended.returncode == 0, ended.stderr.decode()
        return ended.stdout.decode().strip()

    @contextmanager
    def on_terminal(self, *arguments: object) -> Iterator[Terminal]:
        ours, theirs = pty.openpty()
        command = ["setsid", "--ctty", *INTERRUPTIBLE, *map(str, arguments)]
        streams: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 30, 100, 0, 0))
        process = subprocess.Popen(command, env=self.environment, **streams)
        try:
            yield Terminal(ours, process)
        finally:
            process.kill()
            process.wait()
            os.close(ours)
            os.close(theirs)
