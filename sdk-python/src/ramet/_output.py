"""Follows a process's output by offset, and keeps as much of it as the server would."""

import codecs
from collections import deque
from collections.abc import Iterator

from ramet._answers import Exit, OutputPage
from ramet._records import ExecResult, OutputChunk, Stream

KEPT_BYTES_AT_EACH_END = 8 * 1024 * 1024

_Runs = deque[tuple[Stream, bytearray]]


class OutputReader:
    """Turns pages of the log into chunks for the caller, and at last into a result."""

    def __init__(self, offset: int = 0, *, keeps: bool = True) -> None:
        self.offset = offset
        self._keeps = keeps
        self._decoders: dict[Stream, codecs.IncrementalDecoder] = {}
        self._kept = _HeadAndTail()

    def read(self, page: OutputPage) -> Iterator[OutputChunk]:
        for piece in page.pieces:
            yield from self._skip_to(piece.offset)
            if unseen := piece.data[self.offset - piece.offset :]:
                yield self._accept(piece.stream, unseen)
        yield from self._skip_to(page.next_offset)
        if page.exit is not None:
            yield from self._flush_decoders()

    def result(self, ended: Exit) -> ExecResult:
        return ExecResult(
            stdout_bytes=self._kept.joined("stdout"),
            stderr_bytes=self._kept.joined("stderr"),
            truncated=self._kept.size < self.offset,
            **vars(ended),
        )

    def _accept(self, stream: Stream, data: bytes) -> OutputChunk:
        self.offset += len(data)
        if self._keeps:
            self._kept.add(stream, data)
        if stream not in self._decoders:
            self._decoders[stream] = codecs.getincrementaldecoder("utf-8")("replace")
        text = self._decoders[stream].decode(data)
        return OutputChunk(stream=stream, data=data, text=text, next_offset=self.offset)

    def _skip_to(self, offset: int) -> Iterator[OutputChunk]:
        """Passes over output that the guest dropped. No character may be joined across it."""
        if offset > self.offset:
            yield from self._flush_decoders()
            self.offset = offset

    def _flush_decoders(self) -> Iterator[OutputChunk]:
        for stream, decoder in self._decoders.items():
            if text := decoder.decode(b"", final=True):
                yield OutputChunk(stream=stream, data=b"", text=text, next_offset=self.offset)


def recorded_chunks(result: ExecResult) -> Iterator[OutputChunk]:
    """A finished command's output: all of stdout, and then all of stderr."""
    first, second = result.stdout_bytes, result.stderr_bytes
    if first:
        yield OutputChunk(stream="stdout", data=first, text=result.stdout, next_offset=len(first))
    if second:
        end = len(first) + len(second)
        yield OutputChunk(stream="stderr", data=second, text=result.stderr, next_offset=end)


class _HeadAndTail:
    """The two ends of the log that both streams share."""

    def __init__(self) -> None:
        self.size = 0
        self._head: _Runs = deque()
        self._tail: _Runs = deque()

    def add(self, stream: Stream, data: bytes) -> None:
        room_in_head = max(0, KEPT_BYTES_AT_EACH_END - self.size)
        _append(self._head, stream, data[:room_in_head])
        _append(self._tail, stream, data[room_in_head:])
        self.size += len(data)
        while (excess := self.size - 2 * KEPT_BYTES_AT_EACH_END) > 0:
            _, oldest = self._tail[0]
            self.size -= min(excess, len(oldest))
            del oldest[:excess]
            if not oldest:
                self._tail.popleft()

    def joined(self, wanted: Stream) -> bytes:
        return b"".join(run for stream, run in (*self._head, *self._tail) if stream == wanted)


def _append(runs: _Runs, stream: Stream, data: bytes) -> None:
    if runs and runs[-1][0] == stream:
        runs[-1][1].extend(data)
    elif data:
        runs.append((stream, bytearray(data)))
