import httpx
import pytest

from fakes import KEY, URL, ok
from ramet import InvalidRequest, RametError

TOKEN = {"CF-Access-Client-Id": "one.access", "CF-Access-Client-Secret": "hunter2:hunter2"}


@pytest.fixture
def sent(connect, server):
    """The headers with which a client so made calls."""

    def sent(**settings):
        server.answer(ok(templates=[]))
        connect(URL, api_key=KEY, transport=server.transport, **settings).templates()
        return server.requests[-1].headers

    return sent


def test_they_go_beside_the_key(sent):
    headers = sent(headers=TOKEN)
    assert {name: headers[name] for name in TOKEN} == TOKEN
    assert headers["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("form", ["{}: {}\n{}: {}", "\r\n  {}:{} \r\n\r\n\t{}:\t{}\r\n"])
def test_variable_as_people_write_it(sent, monkeypatch, form):
    monkeypatch.setenv("RAMET_HEADERS", form.format(*sum(TOKEN.items(), ())))
    headers = sent()
    assert {name: headers[name] for name in TOKEN} == TOKEN


@pytest.mark.parametrize("given", [{}, {"X-Other": "1"}])
def test_argument_replaces_the_variable(sent, monkeypatch, given):
    monkeypatch.setenv("RAMET_HEADERS", "X-Gate: open")
    assert "X-Gate" not in sent(headers=given)


@pytest.mark.parametrize(
    ("headers", "cause"),
    [
        ("X-Gate: hunter2", "must be a mapping"),
        ({"X-Gate": b"hunter2"}, "must be a string"),
        ({"X-Gate hunter2": "1"}, "a name with a character"),
        ({"X-Gate": "hunter2\r\nX-Other: 1"}, "X-Gate in headers needs a value"),
        ({"X-Gate": "hunter2…"}, "X-Gate in headers needs a value"),
        ({"X-Gate": ""}, "X-Gate in headers needs a value"),
        ({"X-Gate": "hunter2", "x-gate": "hunter2"}, "x-gate twice"),
        ({"AUTHORIZATION": "hunter2"}, "cannot set AUTHORIZATION"),
        ({"Idempotency-Key": "hunter2"}, "cannot set Idempotency-Key"),
        ({"X-Gate": "hunter2" * 2400}, "larger than 16 KiB"),
    ],
)
def test_bad_header_is_named_and_not_echoed(connect, headers, cause):
    with pytest.raises(InvalidRequest, match=cause) as caught:
        connect(headers=headers)
    assert "hunter2" not in str(caught.value)


def test_bad_variable_is_named_and_not_echoed(connect, monkeypatch):
    monkeypatch.setenv("RAMET_HEADERS", "X-Gate=hunter2")
    with pytest.raises(InvalidRequest, match=r"^RAMET_HEADERS .* 'Name: value'") as caught:
        connect()
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("status", [302, 401, 403])
def test_refusal_by_a_gateway_says_what_to_set_and_quotes_nothing(connect, server, status):
    sign_in = {"Location": "http://127.0.0.1:2/login"}
    server.answer(httpx.Response(status, headers=sign_in, text=f"Wrong: {TOKEN}"))
    with pytest.raises(RametError, match="RAMET_HEADERS") as caught:
        connect(URL, headers=TOKEN, transport=server.transport).templates()
    assert "hunter2" not in str(caught.value)
    assert len(server.requests) == 1
