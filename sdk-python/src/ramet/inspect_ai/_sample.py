"""One sample's commands and files, with the errors that Inspect expects."""

import errno
import posixpath
from collections.abc import Mapping, Sequence

from inspect_ai.util import (
    ExecResult,
    OutputLimitExceededError,
    SandboxEnvironmentLimits,
    SandboxTimeoutError,
    SandboxUnavailableError,
    SandboxUserUnsupportedError,
)

import ramet
from ramet._harness.commands import CANNOT_RUN, TOOL_ENV, run
from ramet.inspect_ai._config import RametConfig

_GONE = (ramet.SandboxNotFound, ramet.SandboxFailed, ramet.SandboxPaused, ramet.Unavailable)
# A FIFO would otherwise hold a read or a write for ever.
_FILE_SECONDS = 600
# The server keeps 16 MiB of a command's output.
_PIECE_MIB = 8
_WRITE = '[ -d "$1" ] || mkdir -p "$1" && exec cat >"$2"'
# As the guest's tools word them, which need not be as this machine does.
_CAUSES = {
    "No such file or directory": errno.ENOENT,
    "Permission denied": errno.EACCES,
    "Operation not permitted": errno.EPERM,
    "Is a directory": errno.EISDIR,
    "Not a directory": errno.ENOTDIR,
    "File exists": errno.ENOTDIR,
    "No space left on device": errno.ENOSPC,
    "Read-only file system": errno.EROFS,
}


class SampleSandbox:
    """Files go through commands, because the server's own file calls have root's permissions."""

    def __init__(self, sandbox: ramet.AsyncSandbox, config: RametConfig) -> None:
        self.sandbox = sandbox
        self._config = config

    async def exec(
        self,
        argv: Sequence[str],
        stdin: bytes,
        cwd: str | None,
        env: Mapping[str, str] | None,
        user: str | None,
        seconds: float | None,
    ) -> ExecResult[str]:
        folder = posixpath.join(self._config.cwd or "", cwd) if cwd else self._config.cwd
        try:
            result = await self._run(argv, stdin, folder, env, user, seconds)
        except (ramet.InvalidRequest, ramet.FileNotFound) as error:
            # A model's bad command is its result, and not the end of the sample.
            return ExecResult(False, CANNOT_RUN, "", f"{error}\n")
        stdout, stderr = result.stdout, result.stderr
        if result.truncated:
            limit = SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE_STR
            kept = len(result.stdout_bytes) + len(result.stderr_bytes)
            is_ours = kept <= SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE
            raise OutputLimitExceededError(f"{kept} bytes" if is_ours else limit, stdout + stderr)
        is_refused = result.exit_code == CANNOT_RUN and stderr.startswith("ramet: cannot run ")
        if is_refused and "permission denied" in stderr.lower():
            raise PermissionError(errno.EACCES, "Permission denied", argv[0])
        return ExecResult(result.exit_code == 0, result.exit_code, stdout, stderr)

    async def write(self, file: str, data: bytes, user: str | None) -> None:
        path = posixpath.join(".", file)
        argv = ["/bin/sh", "-c", _WRITE, "sh", posixpath.dirname(path), path]
        await self._on_file(file, argv, data, user)

    async def read(self, file: str, user: str | None) -> bytes:
        limit, data = SandboxEnvironmentLimits.MAX_READ_FILE_SIZE, bytearray()
        argv = ["dd", f"if={file}", "bs=1M", f"count={_PIECE_MIB}", "iflag=fullblock"]
        while True:
            piece = await self._on_file(file, [*argv, f"skip={len(data) >> 20}"], b"", user)
            data += piece
            if len(data) > limit:
                raise OutputLimitExceededError(
                    SandboxEnvironmentLimits.MAX_READ_FILE_SIZE_STR, None
                )
            if len(piece) < _PIECE_MIB << 20:
                return bytes(data)

    async def _on_file(self, file: str, argv: list[str], stdin: bytes, user: str | None) -> bytes:
        if "\0" in file:
            raise ValueError("embedded null byte")
        # The user may be unable to enter the working directory, and an absolute path needs none.
        cwd = "/" if file.startswith("/") else self._config.cwd
        result = await self._run(argv, stdin, cwd, TOOL_ENV, user, _FILE_SECONDS)
        if result.exit_code in (CANNOT_RUN, 127):
            raise SandboxUnavailableError(
                f"Files need /bin/sh, mkdir, cat and dd in the image: {result.stderr.strip()}"
            )
        if result.truncated:
            raise OSError(errno.ENOMEM, "The sandbox has too little memory to send it", file)
        if result.exit_code != 0:
            causes = (line.rpartition(": ")[2] for line in result.stderr.splitlines())
            cause = next((each for each in causes if each in _CAUSES), result.stderr.strip())
            # OSError picks its subclass by the number.
            raise OSError(_CAUSES.get(cause, errno.EIO), cause, file)
        return result.stdout_bytes

    async def _run(
        self,
        argv: Sequence[str],
        stdin: bytes,
        cwd: str | None,
        env: Mapping[str, str] | None,
        user: str | None,
        seconds: float | None,
    ) -> ramet.ExecResult:
        if user == "":
            raise SandboxUserUnsupportedError("The user must not be empty.")
        try:
            result = await run(
                self.sandbox,
                argv,
                stdin=stdin,
                cwd=cwd,
                env=env,
                user=user or self._config.user,
                seconds=seconds or None,
            )
        except _GONE as error:
            raise SandboxUnavailableError(str(error)) from error
        except ramet.InvalidRequest as error:
            if "cannot run as " in str(error).lower():
                raise SandboxUserUnsupportedError(str(error)) from error
            raise
        if result.timed_out:
            message, output = f"Timed out after {seconds} seconds.", result.stdout + result.stderr
            raise SandboxTimeoutError(message, output, reason="command")
        return result
