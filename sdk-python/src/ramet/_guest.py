"""What a program can learn from the sandbox that it runs in."""

import json
from pathlib import Path

from ramet._errors import InvalidRequest

_IDENTITY_FILE = Path("/run/ramet/identity.json")


def sandbox_id() -> str:
    """Read afresh each time, since a fork changes it under a running program."""
    try:
        return str(json.loads(_IDENTITY_FILE.read_bytes())["sandbox_id"])
    except FileNotFoundError:
        raise InvalidRequest(
            f"current() works only inside a sandbox, and there is no {_IDENTITY_FILE} here. "
            "Outside one, use get(id or name)."
        ) from None
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InvalidRequest(f"Cannot read an id from {_IDENTITY_FILE}: {error!r}.") from None
