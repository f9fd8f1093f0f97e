import base64
import random
from pathlib import PureWindowsPath

import httpx
import pytest

from fakes import ID, ended, page, ran, started
from ramet import CommandFailed, ExecResult

MIB = 1024 * 1024


def follow(sandbox):
    chunks = []
    return sandbox.exec("true", on_output=chunks.append), chunks


def test_exec_sends_every_option_and_waits_without_limit(sandbox, server):
    server.answer(ran())
    options = {"env": {"A": "b"}, "user": "nobody", "timeout": 1.5}
    sandbox.exec(("ls", "a b"), cwd=PureWindowsPath(r"app\src"), stdin=b"\xff", **options)
    assert server.routes == [f"POST /v1/sandboxes/{ID}/exec"]
    expected = {"command": ["ls", "a b"], "cwd": "app/src", "stdin_base64": "/w==", **options}
    assert server.last_json == expected
    assert server.requests[0].url.params["encoding"] == "base64"
    assert server.requests[0].extensions["timeout"]["read"] is None


def test_text_stays_text(sandbox, server):
    server.answer(ran())
    sandbox.exec("echo $HOME; cat", stdin="é\r\n")
    assert server.last_json["command"] == "echo $HOME; cat"
    assert base64.b64decode(server.last_json["stdin_base64"]) == b"\xc3\xa9\r\n"


def test_failure_is_a_result(sandbox, server):
    server.answer(ran("é".encode(), b"\xff", truncated=True, exit_code=137, out_of_memory=True))
    result = sandbox.exec("true")
    assert result == ExecResult(
        exit_code=137,
        stdout_bytes="é".encode(),
        stderr_bytes=b"\xff",
        timed_out=False,
        out_of_memory=True,
        truncated=True,
        duration=0.25,
    )
    assert (result.stdout, result.stderr) == ("é", "\ufffd")


@pytest.mark.parametrize(
    ("outcome", "message"),
    [
        ({"exit_code": 3}, "exited with 3, with no output"),
        ({"exit_code": 1, "stderr": b"x" * 9000 + b"the cause"}, "the cause$"),
        ({"exit_code": 1, "stdout": b"1 failed\n"}, "1 failed$"),
        ({"exit_code": 124, "timed_out": True}, "timed out"),
        ({"exit_code": 137, "out_of_memory": True}, "out of memory"),
    ],
)
def test_check_raises_with_the_cause(sandbox, server, outcome, message):
    server.answer(ran(), ran(**outcome))
    sandbox.exec("true", check=True)
    with pytest.raises(CommandFailed, match=message) as caught:
        sandbox.exec("false", check=True)
    assert caught.value.result.exit_code == outcome["exit_code"]
    assert len(str(caught.value)) < 3000


def test_check_applies_to_followed_commands(sandbox, server):
    server.answer(started(), page(("stderr", 0, b"no"), exit=ended(2)))
    with pytest.raises(CommandFailed, match="exited with 2"):
        sandbox.exec("false", check=True, on_output=lambda _: None)


def test_each_byte_arrives_once_across_silence_breaks_and_overlap(sandbox, server):
    server.answer(
        started(),
        page(("stdout", 0, b"ab"), ("stderr", 2, b"c")),
        page(next_offset=3),
        httpx.ReadError("reset"),
        page(("stderr", 2, b"c"), ("stderr", 2, b"cd"), ("stdout", 4, b"e"), exit=ended(5)),
    )
    result, chunks = follow(sandbox)
    assert [(chunk.stream, chunk.data, chunk.next_offset) for chunk in chunks] == [
        ("stdout", b"ab", 2),
        ("stderr", b"c", 3),
        ("stderr", b"d", 4),
        ("stdout", b"e", 5),
    ]
    assert (result.stdout, result.stderr, result.exit_code) == ("abe", "cd", 5)
    assert not result.truncated
    assert server.routes[1] == f"GET /v1/sandboxes/{ID}/processes/p1/output"
    assert [request.url.params["offset"] for request in server.requests[1:]] == list("0333")


def test_character_split_around_the_other_stream_is_joined(sandbox, server):
    server.answer(
        started(),
        page(("stdout", 0, b"\xe2\x82"), ("stderr", 2, b"!")),
        page(("stdout", 3, b"\xac\xe2"), exit=ended()),
    )
    result, chunks = follow(sandbox)
    assert [chunk.text for chunk in chunks] == ["", "!", "€", "\ufffd"]
    assert result.stdout == "€\ufffd"


def test_dropped_output_marks_the_result_and_joins_no_character(sandbox, server):
    server.answer(started(), page(("stdout", 0, b"\xc3"), ("stdout", 90, b"\xa9"), exit=ended()))
    result, chunks = follow(sandbox)
    assert "".join(chunk.text for chunk in chunks) == "\ufffd\ufffd"
    assert chunks[-1].next_offset == 91
    assert result.truncated


@pytest.mark.parametrize("size", [16 * MIB, 16 * MIB + 1, 21 * MIB])
def test_callback_gets_all_and_result_keeps_both_ends(sandbox, server, size):
    generator = random.Random(size)
    log = generator.randbytes(size)
    pieces, offset = [], 0
    while offset < size:
        data = log[offset : offset + generator.randint(1, MIB // 2)]
        pieces.append((generator.choice(["stdout", "stderr"]), offset, data))
        offset += len(data)
    server.answer(started(), *map(page, pieces), page(next_offset=size, exit=ended()))

    result, chunks = follow(sandbox)

    def kept(wanted):
        own = [(start, data) for stream, start, data in pieces if stream == wanted]
        head = [data[: max(0, 8 * MIB - start)] for start, data in own]
        tail = [data[max(0, size - 8 * MIB - start) :] for start, data in own]
        return b"".join(head + tail)

    assert b"".join(chunk.data for chunk in chunks) == log
    assert (result.stdout_bytes, result.stderr_bytes) == (kept("stdout"), kept("stderr"))
    assert result.truncated == (size > 16 * MIB)


def test_callback_error_is_the_callers_and_is_not_retried(sandbox, server):
    def fail(_):
        raise httpx.ReadError("from the caller's own request")

    server.answer(started(), page(("stdout", 0, b"a")))
    with pytest.raises(httpx.ReadError):
        sandbox.exec("true", on_output=fail)
