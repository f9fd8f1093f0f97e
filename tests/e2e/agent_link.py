"""A client of guest.proto that runs and transfers. It needs no library, so it runs in a guest."""

import os
import socket
import struct
from collections.abc import Iterator

_FRAGMENT_BYTES = 4092
_MORE, _LAST, _SEAL = 0xF1, 0xF2, 0xFE
_HELLO, _START_PROCESS, _READ_OUTPUT, _WRITE_FILE, _READ_FILE = 2, 5, 6, 7, 8
_FAILURE, _OUTPUT, _FILE_DATA = 2, 5, 6
_PIECE_BYTES = 1 << 20
_WAIT_MILLIS = 60_000


class AgentLink:
    """One session, with one request at a time."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._input = connection.makefile("rb")
        nonce = os.urandom(16)
        connection.sendall(bytes(4096) + frame(_field(_HELLO, _field(1, nonce) + _number(2, 1))))
        seen = b""
        while seen != nonce:
            seen = seen[-15:] + self._read(1)
        self._receive()

    def start(self, argv: list[str]) -> bytes:
        """Returns the process id."""
        process_id = os.urandom(8).hex().encode()
        words = b"".join(_field(2, word.encode()) for word in argv)
        self._call(_field(_START_PROCESS, _field(1, process_id) + words))
        return process_id

    def finish(self, process_id: bytes) -> bytes:
        """Returns the output of a process, which must succeed."""
        printed = b""
        while True:
            until_exit = _number(2, len(printed)) + _number(3, _WAIT_MILLIS) + _number(4, 1)
            reply = self._call(_field(_READ_OUTPUT, _field(1, process_id) + until_exit))
            for number, value in _fields(reply[_OUTPUT]):
                if number == 1:
                    printed += dict(_fields(value))[3]
                elif number == 3 and 1 in dict(_fields(value)):
                    raise RuntimeError(f"The command failed: {printed!r}")
                elif number == 3:
                    return printed

    def run(self, argv: list[str]) -> bytes:
        return self.finish(self.start(argv))

    def write_file(self, path: str, data: bytes) -> None:
        names = _field(1, os.urandom(8).hex().encode()) + _field(2, path.encode())
        for start in range(0, len(data), _PIECE_BYTES):
            end = start + _PIECE_BYTES
            piece = _number(3, start) + _field(4, data[start:end]) + _number(5, end >= len(data))
            self._call(_field(_WRITE_FILE, names + piece))

    def read_file(self, path: str) -> bytes:
        content = bytearray()
        while True:
            request = _field(1, path.encode()) + _number(2, len(content))
            piece = dict(_fields(self._call(_field(_READ_FILE, request))[_FILE_DATA]))
            content += piece.get(1, b"")
            if 2 in piece:
                return bytes(content)

    def close(self) -> None:
        self._input.close()
        self._connection.close()

    def _call(self, request: bytes) -> dict[int, bytes]:
        self._connection.sendall(frame(_number(1, 1) + request))
        return self._receive()

    def _receive(self) -> dict[int, bytes]:
        message, mark = bytearray(), _MORE
        while mark == _MORE:
            mark, length = struct.unpack(">BH", self._read(3))
            message += self._read(length + 1)[:-1]
        response = dict(_fields(bytes(message)))
        if _FAILURE in response:
            raise RuntimeError(f"The agent refused: {response[_FAILURE]!r}")
        return response

    def _read(self, count: int) -> bytes:
        data = self._input.read(count)
        if len(data) < count:
            raise ConnectionError("The agent closed the link.")
        return data


def frame(message: bytes) -> bytes:
    framed = bytearray()
    for start in range(0, len(message), _FRAGMENT_BYTES):
        part = message[start : start + _FRAGMENT_BYTES]
        mark = _LAST if start + len(part) == len(message) else _MORE
        framed += struct.pack(">BH", mark, len(part)) + part + bytes([_SEAL])
    return bytes(framed)


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)


def _number(number: int, value: int) -> bytes:
    return _varint(number << 3) + _varint(value)


def _field(number: int, value: bytes) -> bytes:
    return _varint(number << 3 | 2) + _varint(len(value)) + value


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """Numbers come as empty values: this client only asks whether one is there, so not zero."""
    position = 0

    def varint() -> int:
        nonlocal position
        position += 1
        byte = message[position - 1]
        return byte if byte < 0x80 else byte & 0x7F | varint() << 7

    while position < len(message):
        tag, value = varint(), varint()
        length = value if tag & 7 == 2 else 0
        position += length
        yield tag >> 3, message[position - length : position]
