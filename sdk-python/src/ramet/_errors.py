"""The exception tree, and the server's error codes."""

from functools import partial
from typing import Any

from ramet._records import ExecResult

_QUOTED_OUTPUT_CHARACTERS = 2000


class RametError(Exception):
    """Base of every error that this package raises.

    Attributes:
        code: The server's name for the problem, such as `sandbox_not_found`.
        retryable: Whether the same call may succeed later.
        request_id: Finds the request in the server's log. None if no server answered.
    """

    code: str = "internal"
    retryable: bool = False

    def __init__(
        self,
        message: str,
        *,
        code: str | None = None,
        retryable: bool | None = None,
        request_id: str | None = None,
    ) -> None:
        super().__init__(message)
        self.code = self.code if code is None else code
        self.retryable = self.retryable if retryable is None else retryable
        self.request_id = request_id


class InvalidRequest(RametError):
    """An argument or a setting can never work as given."""

    code = "invalid_request"


class Unauthorized(RametError):
    """The credential is missing, wrong, revoked or expired, or was used outside its scope."""

    code = "unauthorized"


class NotFound(RametError):
    """Something that the call names does not exist."""

    code = "not_found"


class SandboxNotFound(NotFound):
    """The sandbox never existed, or was destroyed."""

    code = "sandbox_not_found"


class FileNotFound(NotFound):
    """The sandbox has no file at that path."""

    code = "file_not_found"


class SnapshotNotFound(NotFound):
    """The snapshot never existed, or was deleted."""

    code = "snapshot_not_found"


class SnapshotUnusable(RametError):
    """The snapshot is damaged, or this host cannot restore its memory. `disk_only` may work."""

    code = "snapshot_unusable"


class BuildFailed(RametError):
    """A template's build has failed. The message has the Dockerfile's line and the cause."""

    code = "build_failed"


class Conflict(RametError):
    """The name is taken, the key was used for another request, or the state does not allow it."""

    code = "conflict"


class SandboxPaused(RametError):
    """The sandbox is paused. `resume` it, or make it with `auto_resume`."""

    code = "sandbox_paused"


class SandboxFailed(RametError):
    """The sandbox's VM is lost. Roll it back to a snapshot, or destroy it."""

    code = "sandbox_failed"


class SandboxFull(RametError):
    """The guest is out of disk, memory or processes."""

    code = "sandbox_full"


class CapacityExceeded(RametError):
    """The host had no room in time. The outcome is recorded: try again under a new key."""

    code = "capacity_exceeded"
    retryable = True


class QuotaExceeded(RametError):
    """The tenant would go over a quota. Free something, and try again under a new key."""

    code = "quota_exceeded"


class RateLimited(RametError):
    """The tenant sends too many requests, and `retry_timeout` was too short to wait it out.

    Attributes:
        retry_after: The seconds that the server last asked the client to wait, if it said.
    """

    code = "rate_limited"
    retryable = True
    retry_after: float | None = None


class Unavailable(RametError):
    """The server could not be reached. The call may have taken effect: repeat its key."""

    code = "unavailable"
    retryable = True


class TimedOut(RametError, TimeoutError):
    """The caller's own limit on waiting has passed. The work goes on."""

    code = "timed_out"
    retryable = True


class CommandFailed(RametError):
    """A command that was run with `check=True` did not exit with 0.

    Attributes:
        result: The exit code and all the output.
    """

    code = "command_failed"

    def __init__(self, result: ExecResult) -> None:
        super().__init__(_describe_failure(result))
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        # Exceptions are rebuilt from their message by default, as when leaving a process pool.
        return partial(type(self), self.result), (), self.__dict__


def _describe_failure(result: ExecResult) -> str:
    # The command line is left out: it may hold a secret, and the traceback shows the call.
    message = f"The command exited with {result.exit_code}"
    if result.timed_out:
        message += " because it timed out"
    elif result.out_of_memory:
        message += " because the sandbox ran out of memory"
    output = result.stderr.strip() or result.stdout.strip()
    if not output:
        return f"{message}, with no output."
    return f"{message}. Its output ends:\n{output[-_QUOTED_OUTPUT_CHARACTERS:]}"


ERRORS_BY_CODE: dict[str, type[RametError]] = {
    error.code: error
    for error in (
        InvalidRequest,
        Unauthorized,
        NotFound,
        SandboxNotFound,
        FileNotFound,
        SnapshotNotFound,
        SnapshotUnusable,
        BuildFailed,
        Conflict,
        SandboxPaused,
        SandboxFailed,
        SandboxFull,
        CapacityExceeded,
        QuotaExceeded,
        RateLimited,
        Unavailable,
    )
}
