"""Headers for a gateway that guards the server. No message quotes a value: most are secrets."""

import os
import re
from collections.abc import Iterable

from ramet import _arguments
from ramet._errors import InvalidRequest

_VARIABLE = "RAMET_HEADERS"
# Half of what the server takes, which leaves room for the gateway's own.
_MOST_BYTES = 16 * 1024
_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_VALUE = re.compile(r"[ -~]+")
_OURS = re.compile(
    r"authorization|idempotency-key|user-agent|host|connection|upgrade|transfer-encoding"
    r"|content-(type|length|encoding)|sec-websocket-.*"
)


def load(given: object) -> dict[str, str]:
    """The argument's headers, even if it has none, or else the environment's."""
    if given is not None:
        return _checked("headers", _arguments.text_map("headers", given).items())
    lines = [line for line in os.environ.get(_VARIABLE, "").splitlines() if line.strip()]
    if not all(":" in line for line in lines):
        raise InvalidRequest(f"{_VARIABLE} must have one 'Name: value' on each line.")
    return _checked(_VARIABLE, (line.strip().partition(":")[::2] for line in lines))


def _checked(source: str, pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    headers: dict[str, str] = {}
    for name, value in pairs:
        if not _NAME.fullmatch(name):
            raise InvalidRequest(f"{source} has a name with a character that no header's name has.")
        if _OURS.fullmatch(name.lower()):
            raise InvalidRequest(f"{source} cannot set {name}, which the client sets itself.")
        if name.lower() in headers:
            raise InvalidRequest(f"{source} has {name} twice.")
        if not _VALUE.fullmatch(value.strip()):
            raise InvalidRequest(f"{name} in {source} needs a value of printable ASCII.")
        headers[name.lower()] = value.strip()
        if sum(map(len, (*headers, *headers.values()))) > _MOST_BYTES:
            raise InvalidRequest(f"{source} is larger than {_MOST_BYTES // 1024} KiB.")
    return headers
