"""Calls of the interpreter. Each is one command, the relay of `_interpreter`."""

import base64
import functools
import json
from collections.abc import Callable
from importlib import resources
from typing import TypeVar

from ramet import _arguments, _process_calls
from ramet._answers import Json
from ramet._call import Call
from ramet._code_records import CodeFailure, CodeResult, Display
from ramet._errors import InvalidRequest, RametError
from ramet._records import ExecResult

_T = TypeVar("_T")

# A snapshot keeps its supervisor, so a change that an older one would misread needs a new number.
ADDRESS = "ramet-interpreter-1"
GRACE_SECONDS = 10
# The programs' own source has the rest of a command's 1 MiB of input.
_MAX_CODE_BYTES = 1_000_000
_CANNOT_RUN = (126, 127)
_NEEDS = (
    "run_code needs `python3` on the sandbox's PATH, with IPython. Use the `python` template, or "
    "`pip install ipython` in the sandbox or its template."
)
_QUOTED_CHARACTERS = 2000


def run(sandbox_id: str, code: object, timeout: object, key: object) -> Call[ExecResult]:
    source = _arguments.text("code", code).encode()
    if len(source) > _MAX_CODE_BYTES:
        raise InvalidRequest(
            f"code is {len(source):,} bytes and the limit is {_MAX_CODE_BYTES:,}. "
            "Use write_file for data."
        )
    seconds = _arguments.optional(_arguments.seconds, "timeout", timeout)
    if seconds == 0:
        raise InvalidRequest("timeout must be more than 0. Leave it out for no limit.")
    options = {"action": "run", "timeout": seconds, "grace": GRACE_SECONDS}
    return _relay(sandbox_id, options, source, key)


def interrupt(sandbox_id: str, key: object) -> Call[ExecResult]:
    return _relay(sandbox_id, {"action": "interrupt"}, b"", key)


def code_result(relay: ExecResult) -> CodeResult:
    was_killed = relay.exit_code > 128
    if was_killed or (relay.exit_code == 0 and not relay.stdout_bytes and not relay.truncated):
        cause = "The sandbox ran out of memory" if relay.out_of_memory else "A signal came"
        value = f"{cause}, and ended the interpreter. Its output is lost, and its variables may be."
        error = CodeFailure(name="KernelDied", value=value, traceback="")
        return CodeResult(
            text=None,
            stdout="",
            stderr="",
            results=[],
            error=error,
            timed_out=False,
            truncated=False,
        )
    return _read(relay, _result)


def was_interrupted(relay: ExecResult) -> bool:
    return _read(relay, lambda answer: answer["interrupted"] is True)


def _relay(sandbox_id: str, options: object, code: bytes, key: object) -> Call[ExecResult]:
    command = ["python3", "-ISc", _source("relay").decode(), ADDRESS]
    request = json.dumps(options).encode() + b"\n" + code
    stdin = b"\0".join([_source("supervisor"), _source("kernel"), request])
    return _process_calls.run(sandbox_id, _process_calls.body(command, stdin), key)


@functools.cache
def _source(program: str) -> bytes:
    return (resources.files("ramet") / "_interpreter" / f"{program}.py").read_bytes()


def _read(relay: ExecResult, read: Callable[[Json], _T]) -> _T:
    complaint = relay.stderr.strip()[-_QUOTED_CHARACTERS:]
    if relay.exit_code in _CANNOT_RUN:
        raise InvalidRequest(f"{_NEEDS} The sandbox says: {complaint}")
    if relay.exit_code != 0:
        raise RametError(f"The interpreter, which needs Python 3.8 or later, failed: {complaint}")
    if relay.truncated:
        raise RametError("The code has run, but the guest lacked the memory to keep its result.")
    try:
        return read(json.loads(relay.stdout_bytes))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        message = "The interpreter's answer is malformed."
        raise RametError(message, code="unexpected_response") from error


def _result(answer: Json) -> CodeResult:
    outcome = answer["outcome"]
    stdout, stderr = (
        base64.b64decode(answer[name]).decode(errors="replace") for name in ("stdout", "stderr")
    )
    error = None
    if death := outcome.get("death"):
        if death["exit_code"] == 1 and not death["was_ready"]:
            complaint = stderr.strip()[-_QUOTED_CHARACTERS:]
            raise InvalidRequest(f"{_NEEDS} The sandbox says: {complaint}")
        error = CodeFailure(name="KernelDied", value=_obituary(death), traceback="")
    elif failure := outcome["error"]:
        error = CodeFailure(
            name=failure["name"], value=failure["value"], traceback=failure["traceback"]
        )
    return CodeResult(
        text=outcome.get("text"),
        stdout=stdout,
        stderr=stderr,
        results=[Display(data=dict(data)) for data in outcome.get("results", [])],
        error=error,
        timed_out=outcome["timed_out"],
        truncated=answer["truncated"] or outcome.get("truncated", False),
    )


def _obituary(death: Json) -> str:
    if death["ignored_interrupt"]:
        cause = f"was killed, because it had not stopped {GRACE_SECONDS} s after an interrupt"
    elif death["out_of_memory"]:
        cause = "ran out of memory"
    else:
        cause = f"exited with {death['exit_code']}"
    unrun = "" if death["has_started"] else " This code was not run."
    return f"The kernel {cause}.{unrun} Its variables are lost, and the next call starts another."
