"""Runs whatever `docker exec` would take, beyond the limits of one request."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from uuid import uuid4

import anyio

from ramet import AsyncProcess, AsyncSandbox, Conflict, ExecResult, OutputChunk, SandboxFull
from ramet._process_calls import MAX_STDIN_BYTES

# For the adapters' own commands: an image's PATH may have a folder that the agent can write to.
TOOL_ENV = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL": "C"}
CANNOT_RUN = 126

# Half of the server's limits, so that its way of counting does not matter.
_MOST_ARGUMENTS, _MOST_COMMAND_BYTES = 8192, 256 * 1024
_MOST_VARIABLES, _MOST_ENV_BYTES = 128, 32 * 1024
_SHELL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_STDIN_RETRY_SECONDS = 0.5


async def run(
    sandbox: AsyncSandbox,
    argv: Sequence[str],
    *,
    stdin: bytes = b"",
    cwd: str | None = None,
    env: Mapping[str, str] | None = None,
    user: str | None = None,
    seconds: float | None = None,
    on_output: Callable[[OutputChunk], object] | None = None,
) -> ExecResult:
    """As `exec`. `on_output` is not called if `stdin` is over 1 MiB."""
    env = env or {}
    if _is_oversized(argv, env):
        exported = {name: value for name, value in env.items() if _SHELL_NAME.fullmatch(name)}
        argv = ["/bin/sh", await _stage(sandbox, argv, exported, user)]
        env = {name: value for name, value in env.items() if name not in exported}
    if len(stdin) <= MAX_STDIN_BYTES:
        return await sandbox.exec(
            argv,
            stdin=stdin or None,
            cwd=cwd,
            env=env,
            user=user,
            timeout=seconds,
            on_output=on_output,
        )
    process = await sandbox.spawn(argv, cwd=cwd, env=env, user=user, timeout=seconds)
    # A command may end, or close its input, without reading it all.
    with suppress(Conflict):
        for start in range(0, len(stdin), MAX_STDIN_BYTES):
            await _feed(process, stdin[start : start + MAX_STDIN_BYTES])
        await process.close_stdin()
    return await process.wait()


async def _feed(process: AsyncProcess, piece: bytes) -> None:
    """Waits for a slow reader, as a pipe does."""
    while True:
        with suppress(SandboxFull):
            return await process.write_stdin(piece)
        await anyio.sleep(_STDIN_RETRY_SECONDS)


def _is_oversized(argv: Sequence[str], env: Mapping[str, str]) -> bool:
    variables = [f"{name}={value}" for name, value in env.items()]
    # A shell would drop a NUL in silence. The server refuses it by name.
    if any("\0" in text for text in (*argv, *variables)):
        return False
    return (
        len(argv) > _MOST_ARGUMENTS
        or len(variables) > _MOST_VARIABLES
        or _size(argv) > _MOST_COMMAND_BYTES
        or _size(variables) > _MOST_ENV_BYTES
    )


def _size(texts: Sequence[str]) -> int:
    return sum(len(text.encode(errors="replace")) for text in texts)


async def _stage(
    sandbox: AsyncSandbox, argv: Sequence[str], env: Mapping[str, str], user: str | None
) -> str:
    """Writes a script that removes itself. Only the user who will run it can read or change it."""
    path = f"/tmp/ramet-command-{uuid4().hex}"
    lines = [
        f"PATH={TOOL_ENV['PATH']} rm -f {path}",
        *(f"export {name}={shlex.quote(value)}" for name, value in env.items()),
        f"exec {shlex.join(argv)}\n",
    ]
    written = await run(
        sandbox,
        ["/bin/sh", "-Cc", f"umask 077 && cat >{path}"],
        stdin="\n".join(lines).encode(),
        cwd="/",
        env=TOOL_ENV,
        user=user,
    )
    if written.exit_code != 0:
        raise OSError(f"Cannot put a long command in the sandbox's /tmp: {written.stderr.strip()}")
    return path
