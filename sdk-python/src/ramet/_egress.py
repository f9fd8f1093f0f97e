"""What a sandbox may connect to."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from ramet import _arguments
from ramet._errors import InvalidRequest

_FORMS = 'Egress(allow=["example.com"]), Egress(allow=[]) to deny all, or Egress.OPEN'


@dataclass(frozen=True, init=False, repr=False)
class Egress:
    """A sandbox's network policy: `Egress(allow=[...])`, or `Egress.OPEN` for the public internet.

    Args:
        allow: All that it may reach; empty denies all. A rule is a name (`example.com`,
            `*.example.com`), an address or a CIDR range, with an optional `:443` or `:8000-8100`.
            No rule opens the host, another sandbox or a private range.
        open: True for `Egress.OPEN`, which has no list.
    """

    OPEN: ClassVar["Egress"]

    allow: tuple[str, ...] = ()
    open: bool = False

    def __init__(self, allow: Iterable[str] | None = None, *, open: bool = False) -> None:
        # A list that is None by accident must not open the network.
        if not _arguments.boolean("open", open) and allow is None:
            raise InvalidRequest(f"Egress needs a list. Write {_FORMS}.")
        rules = () if allow is None else _arguments.hosts("allow", allow)
        if open and rules:
            raise InvalidRequest(f"Egress cannot be open and have a list. Write {_FORMS}.")
        object.__setattr__(self, "allow", rules)
        object.__setattr__(self, "open", open)

    def __repr__(self) -> str:
        return "Egress.OPEN" if self.open else f"Egress(allow={list(self.allow)!r})"


Egress.OPEN = Egress(open=True)


def egress_json(name: str, value: object) -> dict[str, object]:
    if not isinstance(value, Egress):
        raise _arguments.wrong_type(name, _FORMS, value)
    return {"open": True} if value.open else {"allow": list(value.allow)}
