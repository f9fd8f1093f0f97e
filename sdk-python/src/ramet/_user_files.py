"""Reads the text files that users write: Dockerfiles, variables and patches."""

import io
import json
import re
from pathlib import Path

from dotenv.parser import parse_stream

from ramet._errors import InvalidRequest

MAX_BYTES = 4 * 1024 * 1024


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InvalidRequest(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise InvalidRequest(f"{path} is larger than the limit of 4 MiB.")
    return data


def read_text(path: Path) -> str:
    return re.sub(r"\r\n?", "\n", _decode(path, read_bytes(path)))


def read_variables(path: Path) -> dict[str, str]:
    variables = {}
    for binding in parse_stream(io.StringIO(read_text(path))):
        if binding.key is not None and binding.value is not None:
            variables[binding.key] = binding.value
        elif binding.error or binding.key is not None:
            text = binding.original.string
            line = binding.original.line + text[: len(text) - len(text.lstrip())].count("\n")
            raise InvalidRequest(f"{path}, line {line}: write NAME=VALUE, and close every quote.")
    return variables


def read_patch(path: Path) -> bytes:
    """A patch's lines are the bytes of the files that it changes, in whatever encoding."""
    patch = read_bytes(path)
    if json.detect_encoding(patch) != "utf-8":
        patch = _decode(path, patch).encode()
    # Git ends this line with LF even for a CRLF file, so the whole patch has been converted.
    if re.search(rb"(?m)^\+\+\+ .*\r$", patch):
        patch = patch.replace(b"\r\n", b"\n")
    return patch if patch.endswith(b"\n") else patch + b"\n"


def _decode(path: Path, data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InvalidRequest(f"{path}, line {line}: this is not UTF-8. Save it so.") from None
