"""Secrets on their way to the server, kept out of everything that is printed."""

import re
from collections.abc import Iterable, Mapping

from ramet import _arguments
from ramet._errors import InvalidRequest

_SECRET_ID = re.compile(r"se[a-z2-7]{20}")
_FORM = 'Secret(value, hosts=["api.example.com"])'
_HIDDEN = "<hidden>"
_MIN_VALUE_CHARACTERS = 8


class _Hidden(str):
    """Goes into JSON as any string does, but not into a traceback that shows local variables."""

    __slots__ = ()

    def __repr__(self) -> str:
        return _HIDDEN


class Secret:
    """A value that a sandbox can use and cannot read. Its repr hides the value.

    The guest gets a placeholder, which becomes the value in the headers of HTTPS requests to
    `hosts`. Those hosts are allowed, whatever the sandbox's `egress`.

    Args:
        value: 8 to 8,192 bytes that can stand in a header.
        hosts: The names that may receive it.
    """

    __slots__ = ("_hosts", "_value")

    def __init__(self, value: str, hosts: Iterable[str]) -> None:
        # A traceback may print each variable here: `self`, and arguments that may be swapped.
        self._hosts: tuple[str, ...] = ()
        if slip := _slip(value, hosts):
            del value, hosts
            raise InvalidRequest(slip)
        self._value = value = _Hidden(value)
        self._hosts = _arguments.hosts("hosts", hosts)

    @property
    def value(self) -> str:
        return str(self._value)

    @property
    def hosts(self) -> tuple[str, ...]:
        return self._hosts

    def __repr__(self) -> str:
        return f"Secret({_HIDDEN}, hosts={list(self._hosts)!r})"


def secret_json(name: str, value: object) -> dict[str, object]:
    if not isinstance(value, Secret):
        raise _arguments.wrong_type(name, _FORM, value)
    return {"value": value._value, "hosts": list(value.hosts)}


def secrets_json(name: str, value: object) -> dict[str, object]:
    if not isinstance(value, Mapping):
        raise _arguments.wrong_type(name, f'a mapping such as {{"API_KEY": {_FORM}}}', value)
    return {
        _arguments.text(f"A key of {name}", key): _given(f"{name}[{key!r}]", value[key])
        for key in value
    }


def values_in(body: object) -> list[str]:
    """The values of the secrets that a request's JSON carries."""
    if isinstance(body, Mapping):
        return [value for item in body.values() for value in values_in(item)]
    return [body] if isinstance(body, _Hidden) else []


def without(values: Iterable[str], message: str) -> str:
    for value in sorted(values, key=len, reverse=True):
        # A shorter one is no valid secret, and would match ordinary words.
        if len(value) >= _MIN_VALUE_CHARACTERS:
            message = message.replace(value, _HIDDEN)
    return message


def _slip(value: object, hosts: object) -> str | None:
    if not isinstance(value, str):
        return f"A secret's value must be a string, not {type(value).__name__}. Write {_FORM}."
    if isinstance(hosts, str):
        return f"hosts must be a list, not str. Write {_FORM}."
    if not value.replace("\t", " ").isprintable():
        return (
            "A secret's value has a line break or another character that cannot stand in a "
            "header. If it was read from a file, strip() it."
        )
    return None


def _given(name: str, value: object) -> dict[str, object]:
    if not isinstance(value, str):
        return secret_json(name, value)
    # Any other string is most likely the value itself, which the server would quote as an id.
    if not _SECRET_ID.fullmatch(value):
        raise InvalidRequest(f"{name} must be {_FORM} or an id from store_secret, not bare text.")
    return {"secret_id": value}
