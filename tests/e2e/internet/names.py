"""A name server that answers as a recursive one would, from records that tests set."""

import ipaddress
import socket
import struct
from collections.abc import Iterator
from typing import NamedTuple

_A, _CNAME, _AAAA = 1, 5, 28
_TYPE_NAMES = {_A: "A", _CNAME: "CNAME", _AAAA: "AAAA"}
_HEADER = struct.Struct("!2s5H")
_RESPONSE, _TRUNCATED, _FORMAT_ERROR, _NO_SUCH_NAME = 0x8180, 0x0200, 1, 3
_DATAGRAM_BYTES = 512
_MAX_ALIASES = 8


class Query(NamedTuple):
    name: str
    type: str


class _Entry(NamedTuple):
    addresses: tuple[str, ...]
    alias_of: str | None
    ttl_seconds: int


class Names:
    def __init__(self) -> None:
        self.queries: list[Query] = []
        self._entries: dict[str, _Entry] = {}

    def set(self, name: str, *addresses: str, ttl_seconds: int = 60) -> None:
        """Replaces a name's A and AAAA records. `*.name` stands for every name below it."""
        self._entries[name] = _Entry(addresses, None, ttl_seconds)

    def alias(self, name: str, target: str, ttl_seconds: int = 60) -> None:
        self._entries[name] = _Entry((), target, ttl_seconds)

    def addresses(self, name: str) -> tuple[str, ...]:
        entry = list(self._chain(name))[-1][1]
        return entry.addresses if entry else ()

    def reset(self) -> None:
        self.queries.clear()
        self._entries.clear()

    def answer_datagram(self, query: bytes) -> bytes:
        return self._answer(query, _DATAGRAM_BYTES)

    def serve(self, connection: socket.socket) -> None:
        with connection.makefile("rb") as queries:
            while length := int.from_bytes(queries.read(2), "big"):
                answer = self._answer(queries.read(length), 0xFFFF)
                connection.sendall(len(answer).to_bytes(2, "big") + answer)

    def _answer(self, query: bytes, limit_bytes: int) -> bytes:
        try:
            name, kind, question = _parse_question(query[_HEADER.size :])
        except (IndexError, ValueError, struct.error):
            return _HEADER.pack(query[:2], _RESPONSE | _FORMAT_ERROR, 0, 0, 0, 0)
        self.queries.append(Query(name, _TYPE_NAMES.get(kind, str(kind))))
        chain = list(self._chain(name))
        flags = _RESPONSE if chain[-1][1] else _RESPONSE | _NO_SUCH_NAME
        records = [r for owner, entry in chain if entry for r in _records(owner, entry, kind)]
        if _HEADER.size + len(question) + sum(map(len, records)) > limit_bytes:
            flags, records = flags | _TRUNCATED, []
        return _HEADER.pack(query[:2], flags, 1, len(records), 0, 0) + question + b"".join(records)

    def _chain(self, name: str) -> Iterator[tuple[str, _Entry | None]]:
        for _ in range(_MAX_ALIASES):
            labels = name.split(".")
            wildcards = (".".join(["*", *labels[start:]]) for start in range(1, len(labels)))
            entry = next(filter(None, map(self._entries.get, [name, *wildcards])), None)
            yield name, entry
            if entry is None or entry.alias_of is None:
                return
            name = entry.alias_of


def _parse_question(message: bytes) -> tuple[str, int, bytes]:
    labels, offset = [], 0
    while length := message[offset]:
        labels.append(message[offset + 1 : offset + 1 + length].decode("ascii").lower())
        offset += 1 + length
    kind, _ = struct.unpack_from("!HH", message, offset + 1)
    return ".".join(labels), kind, message[: offset + 5]


def _records(owner: str, entry: _Entry, kind: int) -> Iterator[bytes]:
    values = [(_CNAME, _encode(entry.alias_of))] if entry.alias_of else []
    for address in map(ipaddress.ip_address, entry.addresses):
        if kind == (_A if address.version == 4 else _AAAA):
            values.append((kind, address.packed))
    for value_kind, value in values:
        fields = struct.pack("!HHIH", value_kind, 1, entry.ttl_seconds, len(value))
        yield _encode(owner) + fields + value


def _encode(name: str) -> bytes:
    return b"".join(bytes([len(label)]) + label.encode() for label in [*name.split("."), ""])
