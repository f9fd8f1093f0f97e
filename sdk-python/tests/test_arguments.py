import math
from pathlib import PurePosixPath

import httpx
import pytest

from fakes import ID, URL, no_content, ok, sandbox_json
from ramet import InvalidRequest


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"template": 3}, "template must be a string, not int"),
        ({"vcpus": "2"}, "vcpus must be an integer, not str"),
        ({"vcpus": True}, "vcpus must be an integer, not bool"),
        ({"memory_mib": 512.5}, "memory_mib must be an integer, not float"),
        ({"env": ["A=b"]}, "env must be a mapping"),
        ({"env": {"PORT": 80}}, r"env\['PORT'\] must be a string, not int"),
        ({"labels": {1: "a"}}, "A key of labels must be a string"),
        ({"name": "a\udc80"}, "name is not valid Unicode"),
        ({"capacity_timeout": math.nan}, "capacity_timeout must be a finite number"),
        ({"capacity_timeout": math.inf}, "capacity_timeout must be a finite number"),
        ({"capacity_timeout": -1}, "capacity_timeout must be .* 0 or more"),
        ({"idempotency_key": 7}, "idempotency_key must be a string"),
        *(
            ({"idempotency_key": key}, "1 to 255 printable")
            for key in ("", "é", "a\r\nX: y", "a\n", " a", "a ", "k" * 256)
        ),
    ],
)
def test_bad_create_options(client, options, message):
    with pytest.raises(InvalidRequest, match=message):
        client.sandbox(**options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.fork("2"), "n must be an integer"),
        (lambda s: s.exec(None), "command must be a string or a list of strings, not NoneType"),
        (lambda s: s.exec(b"ls"), "command must be .* not bytes"),
        (lambda s: s.exec(["sleep", 1]), r"command\[1\] must be a string, not int"),
        (lambda s: s.exec("ls", timeout="5"), "timeout must be a number of seconds"),
        (lambda s: s.exec("ls", user=0), "user must be a string"),
        (lambda s: s.exec("cat", stdin=5), "stdin must be a string or bytes"),
        (lambda s: s.exec("cat", stdin=bytes(1024 * 1024 + 1)), "limit is 1 MiB"),
        (lambda s: s.exec("ls", on_output=[]), "on_output must be a function"),
        (lambda s: s.write_file("a", {"b": 1}), "data must be a string or bytes, not dict"),
        (lambda s: s.write_file("a", "\ud800"), "data is not valid Unicode"),
        (lambda s: s.read_file("a", max_bytes=-1), "max_bytes must be 0 or more"),
        (lambda s: s.read_file("a", max_bytes=None), "max_bytes must be an integer"),
        (lambda s: s.read_file(None), "path must be a string"),
        (lambda s: s.read_file("a" * 100_000), "does not fit a URL"),
    ],
)
def test_bad_sandbox_arguments(sandbox, call, message):
    with pytest.raises(InvalidRequest, match=message):
        call(sandbox)


def test_bad_client_arguments(connect):
    with pytest.raises(InvalidRequest, match="retry_timeout"):
        connect(URL, retry_timeout=None)
    with pytest.raises(InvalidRequest, match="transport"):
        connect(URL, transport="h2")


def test_ambiguous_label_filter(client):
    with pytest.raises(InvalidRequest, match="cannot contain '='"):
        client.list({"a=b": "c"})


@pytest.mark.parametrize("name", ["", ".", "..", None, 3])
def test_name_that_cannot_be_a_path_segment(client, name):
    with pytest.raises(InvalidRequest, match="id or name"):
        client.get(name)


@pytest.mark.parametrize(
    ("name", "escaped"),
    [
        ("../templates", b"..%2Ftemplates"),
        ("a?b#c", b"a%3Fb%23c"),
        ("%2e%2e", b"%252e%252e"),
        ("a;b é\n", b"a%3Bb%20%C3%A9%0A"),
    ],
)
def test_names_stay_data(client, server, name, escaped):
    server.answer(ok(**sandbox_json()))
    client.get(name)
    assert server.requests[0].url.raw_path == b"/v1/sandboxes/" + escaped


@pytest.mark.parametrize("path", ["../a b+c&d=e#f?%41\né", PurePosixPath("/etc/x")])
@pytest.mark.parametrize(
    ("data", "sent"),
    [("é\r\n", b"\xc3\xa9\r\n"), (b"\0\xff", b"\0\xff"), (bytearray(b"a"), b"a"), ("", b"")],
)
def test_files_and_their_paths_stay_data(sandbox, server, path, data, sent):
    server.answer(no_content(), httpx.Response(200, content=sent))
    sandbox.write_file(path, data)
    assert sandbox.read_file(path) == server.requests[0].content == sent
    assert server.routes == [f"{method} /v1/sandboxes/{ID}/files" for method in ("PUT", "GET")]
    assert [dict(request.url.params) for request in server.requests] == [{"path": str(path)}] * 2
