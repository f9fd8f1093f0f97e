"""One function for each REST route of commands and processes."""

import base64
import math
import signal
from collections.abc import Mapping

from ramet import _answers
from ramet._answers import Json, OutputPage
from ramet._arguments import command, content, idempotency_key, integer, path_segment
from ramet._call import Call, checked, from_json, sandbox_path, waiting
from ramet._errors import InvalidRequest
from ramet._records import ExecResult, ProcessInfo

MAX_STDIN_BYTES = 1024 * 1024

# Linux's, which the guest runs. This machine may number them otherwise, or lack them.
_SIGNALS = """HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT
    STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS"""


def body(argv: object, stdin: object, **options: object) -> dict[str, object]:
    """What `run` and `start` share."""
    fields = {"command": command("command", argv), **checked(options)}
    if stdin is not None:
        data = content("stdin", stdin)
        # Checked here, since a server that stops reading a large body looks like a broken link.
        if len(data) > MAX_STDIN_BYTES:
            raise InvalidRequest(
                f"stdin is {len(data):,} bytes and the limit is 1 MiB. Use write_file for more."
            )
        fields["stdin_base64"] = base64.b64encode(data).decode()
    return fields


def size(columns: object, rows: object) -> dict[str, object]:
    return {"columns": integer("columns", columns), "rows": integer("rows", rows)}


def run(sandbox_id: str, fields: Mapping[str, object], key: object) -> Call[ExecResult]:
    return Call(
        "POST",
        f"{sandbox_path(sandbox_id)}/exec",
        _answers.exec_result,
        {"encoding": "base64"},
        json=fields,
        idempotency_key=idempotency_key(key),
        read_timeout=None,
    )


def start(sandbox_id: str, fields: Mapping[str, object], key: object) -> Call[str]:
    path, key = f"{sandbox_path(sandbox_id)}/processes", idempotency_key(key)
    return Call("POST", path, _answers.process_id, json=fields, idempotency_key=key)


def running(sandbox_id: str) -> Call[list[ProcessInfo]]:
    parse = from_json(lambda answer: [_info(item) for item in answer["processes"]])
    return Call("GET", f"{sandbox_path(sandbox_id)}/processes", parse)


def process_path(sandbox_id: str, process_id: object) -> str:
    return f"{sandbox_path(sandbox_id)}/processes/{path_segment('A process id', process_id)}"


def info(path: str) -> Call[ProcessInfo]:
    return Call("GET", path, from_json(_info))


def output(
    path: str, offset: int, began_with_key: str | None = None, max_wait: float = math.inf
) -> Call[OutputPage]:
    params = {"offset": offset, **waiting(max_wait)}
    return Call(
        "GET", f"{path}/output", _answers.output_page, params, idempotency_key=began_with_key
    )


def write_stdin(path: str, data: bytes, key: str) -> Call[None]:
    return Call("POST", f"{path}/stdin", lambda _: None, content=data, idempotency_key=key)


def close_stdin(path: str, key: object) -> Call[None]:
    return Call("DELETE", f"{path}/stdin", lambda _: None, idempotency_key=idempotency_key(key))


def resize(path: str, fields: Mapping[str, object], key: object) -> Call[None]:
    key = idempotency_key(key)
    return Call("PUT", f"{path}/size", lambda _: None, json=fields, idempotency_key=key)


def send_signal(path: str, name_or_number: object, key: object) -> Call[None]:
    fields, key = {"signal": _signal_number(name_or_number)}, idempotency_key(key)
    return Call("POST", f"{path}/signals", lambda _: None, json=fields, idempotency_key=key)


def _signal_number(value: object) -> int:
    name = value.name if isinstance(value, signal.Signals) else value
    if not isinstance(name, str):
        return integer("signal", value)
    try:
        return _SIGNALS.split().index(name.upper().removeprefix("SIG")) + 1
    except ValueError:
        raise InvalidRequest(f"Linux has no signal {name!r}. Give one such as 'TERM'.") from None


def _info(item: Json) -> ProcessInfo:
    return ProcessInfo(
        process_id=item["process_id"],
        command=item.get("command"),
        pid=item.get("pid"),
        pty=item.get("pty"),
        next_offset=item["next_offset"],
        exit_code=item["exit"]["exit_code"] if item.get("exit") else None,
    )
