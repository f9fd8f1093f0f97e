"""Commands that run programs in a sandbox, and follow them."""

import os
import shlex
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import click

from ramet import _process_calls
from ramet._cli import arguments
from ramet._cli.arguments import connect, sandbox_argument
from ramet._cli.printing import json_option, note, show, show_table, wants_json
from ramet._errors import Conflict, RametError, SandboxFull
from ramet._records import OutputChunk
from ramet._sync.process import Process

_INPUT_BYTES = 256 * 1024
_INTERRUPTED = 128 + signal.SIGINT


def relay(chunk: OutputChunk) -> None:
    stream = (sys.stdout if chunk.stream == "stdout" else sys.stderr).buffer
    stream.write(chunk.data)
    stream.flush()


def report_loss() -> None:
    """A file or a pipe that lacks some bytes must not pass for whole."""
    loss = "Some output was dropped: a sandbox keeps the first and the last 8 MiB that are unread."
    if not sys.stdout.isatty():
        raise RametError(f"{loss} Write it to a file there, and use `ramet cp`.", code="truncated")
    note(loss)


class _Relay:
    def __init__(self, offset: int) -> None:
        self.offset = offset
        self._has_gap = False

    def pass_on(self, chunk: OutputChunk) -> None:
        self._has_gap |= chunk.next_offset - len(chunk.data) > self.offset
        self.offset = chunk.next_offset
        relay(chunk)

    def conclude(self, end: int = 0) -> None:
        if self._has_gap or end > self.offset:
            report_loss()


@click.command("exec", cls=arguments.RunsAProgram)
@sandbox_argument
@click.argument("command", nargs=-1, required=True)
@click.option("-i", "--stdin", "has_input", is_flag=True, help="Pass standard input on.")
@click.option("-d", "--detach", is_flag=True, help="Print its id, and leave it running.")
@click.option("--cwd", help="Default the template's, or /workspace.")
@click.option("--user", help="Default the template's, or root.")
@click.option("--timeout", type=float, help="Seconds until it is killed.")
@arguments.variable_options
@json_option
def execute(
    sandbox: str, command: Sequence[str], has_input: bool, detach: bool, **options: Any
) -> None:
    """Run a program, with no shell, and exit with its code: ramet exec work ls -l"""
    if has_input and detach:
        raise click.UsageError("Give --stdin or --detach, not both.")
    found = connect().get(sandbox)
    body = _process_calls.body(command, None, **arguments.with_variables(options))
    start = _process_calls.start(found.sandbox_id, body | {"stdin_open": has_input}, None)
    process = found._process(found._connection.send(start))
    if detach:
        show({"process_id": process.process_id}, process.process_id)
        return
    if has_input:
        threading.Thread(target=_feed, args=(process,), daemon=True).start()
    try:
        sys.exit(_follow(process))
    except BrokenPipeError:
        process.kill()
        raise


@click.command()
@sandbox_argument
@json_option
def ps(sandbox: str) -> None:
    """List the programs that were started in a sandbox and still run."""
    found = connect().get(sandbox)
    infos = found._connection.send(_process_calls.running(found.sandbox_id))
    rows = (
        (it.process_id, it.pid, "yes" if it.pty else "", shlex.join(it.command or ()))
        for it in infos
    )
    show_table(infos, ("id", "pid", "terminal", "command"), rows)


@click.command()
@sandbox_argument
@click.argument("process_id", required=False)
@click.option("-f", "--follow", is_flag=True, help="Go on until it ends.")
@click.option("--offset", default=0, help="The byte to start at.")
def logs(sandbox: str, process_id: str | None, follow: bool, offset: int) -> None:
    """Print a process's output. Default: that of the newest that runs."""
    found = connect().get(sandbox)
    candidates = [found.process(process_id)] if process_id else found.processes()
    if not candidates:
        raise RametError(f"Nothing runs in {sandbox}. Give a process's id.", code="not_found")
    process = candidates[-1]
    output = _Relay(offset)
    for chunk in process.output(offset) if follow else so_far(process, offset):
        output.pass_on(chunk)
    output.conclude()


@click.command()
@sandbox_argument
@click.argument("process_id")
@click.option("-s", "--signal", "name", default="KILL", show_default=True)
def kill(sandbox: str, process_id: str, name: str) -> None:
    """Signal a process."""
    connect().get(sandbox).process(process_id).kill(int(name) if name.isdecimal() else name)


def so_far(process: Process, offset: int) -> Iterator[OutputChunk]:
    end = process.info().next_offset
    for chunk in process.output(offset) if offset != end else ():
        yield chunk
        if chunk.next_offset >= end:
            return


def _follow(process: Process) -> int:
    """The first Ctrl-C is passed on, and the second kills."""
    output = _Relay(0)
    for signal_name in ("INT", "KILL"):
        try:
            if wants_json():
                show(result := process.wait())
                return result.exit_code
            for chunk in process.output(output.offset):
                output.pass_on(chunk)
            return _conclude(process, output)
        except KeyboardInterrupt:
            process.kill(signal_name)
    return _INTERRUPTED


def _conclude(process: Process, output: _Relay) -> int:
    page = process._connection.send(_process_calls.output(process._path, output.offset))
    output.conclude(page.next_offset)
    if (ended := page.exit) is None:
        raise RametError("The process had ended, and runs again: its sandbox was rolled back.")
    if ended.timed_out or ended.out_of_memory:
        note(f"ramet: it ran out of {'time' if ended.timed_out else 'memory'}")
    return ended.exit_code


def _feed(process: Process) -> None:
    try:
        # Not through sys.stdin, whose lock this thread would hold as the program exits.
        while data := os.read(0, _INPUT_BYTES):
            _write_patiently(process, data)
        process.close_stdin()
    except Conflict:
        pass
    except (RametError, OSError) as failure:
        click.echo(f"ramet: killing the command, as its input broke off: {failure}", err=True)
        with suppress(RametError):
            process.kill()


def _write_patiently(process: Process, data: bytes) -> None:
    while True:
        with suppress(SandboxFull):
            return process.write_stdin(data)


COMMANDS = (execute, ps, logs, kill)
