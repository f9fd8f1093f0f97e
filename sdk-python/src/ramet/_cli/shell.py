"""An interactive terminal in a sandbox, which outlasts its client."""

import json
import os
import re
import select
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import click
import httpx
from websockets.exceptions import InvalidHandshake, InvalidStatus, WebSocketException
from websockets.sync.client import ClientConnection
from websockets.sync.client import connect as open_socket

from ramet import _process_calls
from ramet._cli.arguments import RunsAProgram, connect, sandbox_argument
from ramet._cli.commands import so_far
from ramet._cli.printing import note, working
from ramet._errors import ERRORS_BY_CODE, InvalidRequest, RametError, Unavailable
from ramet._exchange import Server
from ramet._retry import Deadline
from ramet._sync.process import Process
from ramet._sync.sandbox import Sandbox
from ramet._transport import proxy_for

# Not a login shell, whose /etc/profile would replace the template's PATH.
_START = '[ $# = 0 ] || exec "$@"; command -v bash >/dev/null && exec bash; exec sh'
# Its name for itself tells these terminals from those of programs, which nobody should type into.
_MARK = "ramet-shell"
_DETACH_KEY = b"\x1d"
_REPLAYED_BYTES = 32 * 1024
_TICK_SECONDS = 0.1
_RECONNECT_SECONDS = 0.5
# The terminal would answer these again, and the answers would be typed.
_QUERIES = re.compile(
    rb"\x1b\[[?>=]?[0-9;]*(?:[cnt]|\$p)|\x1b\[(?:>0?q|\?u|\?4m)|\x1b\][0-9;]+\?(?:\x07|\x1b\\)"
    rb"|\x1bP[+$]q[^\x1b]*\x1b\\"
)
# The main screen, the cursor and plain keys, with no mouse, focus or paste reports.
_PLAIN_MODES = (
    b"\x1b[?1047l\x1b[?25h\x1b[?1l\x1b>\x1b[?1000;1002;1003;1004;1006;2004l\x1b[>4;m\x1b[0m"
)


@click.command(cls=RunsAProgram)
@sandbox_argument
@click.argument("command", nargs=-1)
@click.option("--new", is_flag=True, help="Start another, even if a terminal is open.")
@click.option("--user", help="Start another as this user. Default the template's.")
def shell(sandbox: str, command: Sequence[str], new: bool, user: str | None) -> None:
    """Open a terminal, or go back to the last one. Ctrl-] leaves it running.

    It wakes a paused sandbox. With a COMMAND, it runs that in a new terminal.
    """
    if sys.platform == "win32" or not (os.isatty(0) and os.isatty(1)):
        raise InvalidRequest("This needs a POSIX terminal. For scripts there is `ramet exec`.")
    client = connect()
    found = client.get(sandbox)
    if found.info().state != "running":
        with working(f"Waking {sandbox}"):
            found.resume()
    process = None if new or command or user else _last_terminal(found)
    is_back = process is not None
    if process is None:
        columns, rows = _size()
        process = found.spawn(
            ["sh", "-c", _START, _MARK, *command], pty=True, user=user, columns=columns, rows=rows
        )
    with _raw_mode():
        attachment = _Attachment(client._server, process)
        if is_back:
            attachment.replay()
        exit_code = attachment.run()
    if exit_code is None:
        note("")
        note(f"It runs on. To go back: ramet shell {sandbox}")
    sys.exit(exit_code or 0)


class _NeverRedirected(ClientConnection):
    """websockets would follow a redirect to any host, and take the gateway's headers along."""

    def handshake(self, *arguments: Any, **options: Any) -> None:
        try:
            super().handshake(*arguments, **options)
        except InvalidStatus as refusal:
            raise InvalidHandshake(str(refusal)) from None


class _Attachment:
    def __init__(self, server: Server, process: Process) -> None:
        self._server, self._process = server, process
        self._offset = 0
        self._has_left = False

    def replay(self) -> None:
        self._offset = max(0, self._process.info().next_offset - _REPLAYED_BYTES)
        chunks = list(so_far(self._process, self._offset))
        recent = b"".join(chunk.data for chunk in chunks)
        _print(_QUERIES.sub(b"", recent[recent.find(b"\n") + 1 :] if self._offset else recent))
        self._offset = chunks[-1].next_offset if chunks else self._offset
        self._ask_for_redraw()

    def _ask_for_redraw(self) -> None:
        # Only a change of size makes a full-screen program draw itself again.
        columns, rows = _size()
        self._process.resize(columns, rows + 1)

    def run(self) -> int | None:
        """The exit code, or None if the user has left."""
        patience: Deadline | None = None
        while not self._has_left:
            try:
                with self._open() as socket:
                    patience = None
                    return self._converse(socket)
            except (WebSocketException, OSError, Unavailable) as failure:
                patience = patience or self._server.deadline()
                if patience.seconds_left() <= 0:
                    raise Unavailable(f"Cannot open a WebSocket to the server: {failure}") from None
            if not self._has_left:
                self._await_server()
        return None

    def _await_server(self) -> None:
        try:
            with _detach_key_interrupts():
                _print(b"\r\x1b[K[reconnecting; Ctrl-] leaves]")
                time.sleep(_RECONNECT_SECONDS)
                # It waits out a restart, and raises a lasting refusal with its cause.
                self._ask_for_redraw()
                _print(b"\r\x1b[K")
        except KeyboardInterrupt:
            self._has_left = True

    def _open(self) -> ClientConnection:
        url = f"{self._server.url}{self._process._path}/terminal?offset={self._offset}"
        return open_socket(
            "ws" + url.removeprefix("http"),
            additional_headers=self._server.headers(),
            user_agent_header=None,
            compression=None,
            ping_timeout=60,
            proxy=proxy_for(httpx.URL(url)),
            create_connection=_NeverRedirected,
        )

    def _converse(self, socket: ClientConnection) -> int:
        stop = threading.Event()
        typist = threading.Thread(target=self._send_keys, args=(socket, stop), daemon=True)
        typist.start()
        try:
            while True:
                if isinstance(message := socket.recv(), bytes):
                    self._offset += len(message)
                    _print(message)
                elif (news := json.loads(message))["type"] == "offset":
                    self._offset = news["offset"]
                elif news["type"] == "exit":
                    return int(news["exit"]["exit_code"])
                elif news["type"] == "error":
                    kind = ERRORS_BY_CODE.get(news["code"], RametError)
                    raise kind(news["detail"], code=news["code"])
        finally:
            stop.set()
            socket.close()
            typist.join()

    def _send_keys(self, socket: ClientConnection, stop: threading.Event) -> None:
        sent_size = None
        with suppress(WebSocketException):
            while not stop.is_set():
                if (size := _size()) != sent_size:
                    socket.send(json.dumps({"type": "resize", "columns": size[0], "rows": size[1]}))
                    sent_size = size
                if select.select([0], [], [], _TICK_SECONDS)[0]:
                    keys, leaves, _ = _read_keys().partition(_DETACH_KEY)
                    if keys:
                        socket.send(keys)
                    if leaves:
                        self._has_left = True
                        socket.close()
                        return


@contextmanager
def _detach_key_interrupts() -> Iterator[None]:
    """For while nothing reads the keys. The others wait for the next connection."""
    import termios

    raw = termios.tcgetattr(0)
    flags, keys = raw[3] | termios.ISIG | termios.NOFLSH, list(raw[6])
    keys[termios.VQUIT] = keys[termios.VSUSP] = bytes([os.fpathconf(0, "PC_VDISABLE")])
    keys[termios.VINTR] = _DETACH_KEY
    termios.tcsetattr(0, termios.TCSANOW, [*raw[:3], flags, *raw[4:6], keys])
    try:
        yield
    finally:
        termios.tcsetattr(0, termios.TCSANOW, raw)


def _last_terminal(sandbox: Sandbox) -> Process | None:
    running = sandbox._connection.send(_process_calls.running(sandbox.sandbox_id))
    ours = [it for it in running if it.pty and (it.command or [])[3:4] == [_MARK]]
    return sandbox._process(ours[-1].process_id) if ours else None


def _size() -> tuple[int, int]:
    with suppress(OSError):
        if all(size := os.get_terminal_size(1)):
            return size.columns, size.lines
    return 80, 24


def _read_keys() -> bytes:
    """A terminal that has hung up counts as left."""
    with suppress(OSError):
        return os.read(0, 4096) or _DETACH_KEY
    return _DETACH_KEY


def _print(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


@contextmanager
def _raw_mode() -> Iterator[None]:
    # Windows has neither.
    import termios
    import tty

    before = termios.tcgetattr(0)
    tty.setraw(0, termios.TCSADRAIN)
    try:
        yield
    finally:
        _print(_PLAIN_MODES)
        termios.tcsetattr(0, termios.TCSADRAIN, before)


COMMANDS = (shell,)
