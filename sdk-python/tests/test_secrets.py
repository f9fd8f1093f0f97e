import logging
import pickle
import traceback

import httpx
import pytest

from durable_fakes import answer
from fakes import ID, KEY, created, problem_json
from ramet import Candidate, InvalidRequest, RametError, Secret

VALUE = "sk-live-0123456789"
SECRET = Secret(VALUE, hosts=["one.test"])
CALLS = [
    lambda client: client.sandbox(secrets={"KEY": SECRET}),
    lambda client: client.best_of(ID, [Candidate("a")], secrets={"KEY": SECRET}),
    lambda client: client.store_secret(SECRET),
]


def printed(error):
    """All that a crash reporter shows: the chain of causes, with each frame's variables."""
    below_the_test = error.__traceback__.tb_next
    report = traceback.TracebackException(type(error), error, below_the_test, capture_locals=True)
    return "".join(report.format()) + repr((error, vars(error), error.__context__))


def test_value_is_there_only_when_asked_for():
    assert f"{SECRET}" == repr(SECRET) == "Secret(<hidden>, hosts=['one.test'])"
    for each in (SECRET, pickle.loads(pickle.dumps(SECRET))):
        assert (type(each.value), each.value, each.hosts) == (str, VALUE, ("one.test",))
        assert VALUE not in repr(each.__reduce_ex__(2))


@pytest.mark.parametrize(
    ("value", "hosts", "message"),
    [
        (
            VALUE,
            "one.test",
            r"hosts must be a list, not str\. Write Secret\(value, hosts=\[",
        ),
        (VALUE, None, "hosts must be a list"),
        (VALUE, [443], r"hosts\[0\] must be a string"),
        (None, ["one.test"], "value must be a string, not NoneType"),
        (VALUE.encode(), ["one.test"], "value must be a string, not bytes"),
        (f"{VALUE}\n", ["one.test"], r"line break.*strip\(\)"),
        (f"{VALUE}\udc80", ["one.test"], "cannot stand in a header"),
        (["one.test"], VALUE, r"not list\. Write Secret\(value, hosts="),
        ("one.test", VALUE, "hosts must be a list"),
    ],
)
def test_slip_in_a_secret(value, hosts, message):
    with pytest.raises(InvalidRequest, match=message) as caught:
        Secret(value, hosts)
    assert VALUE not in printed(caught.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"secrets": {"KEY": VALUE}}, r"secrets\['KEY'\] must be Secret\(value, .*not bare text"),
        ({"secrets": {"KEY": {"value": VALUE}}}, r"must be Secret\(value, .*not dict"),
        ({"secrets": {"KEY": None}}, "not NoneType"),
        ({"secrets": {1: SECRET}}, "A key of secrets must be a string"),
        ({"secrets": SECRET}, 'secrets must be a mapping such as {"API_KEY": Secret'),
        ({"secrets": [SECRET]}, "secrets must be a mapping"),
        ({"env": {"KEY": SECRET}}, r"env\['KEY'\] must be a string, not Secret"),
    ],
)
def test_slip_in_passing_one_sends_nothing(client, server, options, message):
    with pytest.raises(InvalidRequest, match=message) as caught:
        client.sandbox(**options)
    assert VALUE not in str(caught.value)
    assert server.requests == []


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    "failure",
    [
        lambda _: httpx.ConnectError("Connection refused"),
        lambda request: httpx.Response(400, content=request.content),
        lambda request: httpx.Response(200, content=b"\xff" + request.content),
        lambda _: answer(400, problem_json("invalid_request", 400) | {"detail": f"No {VALUE}."}),
        lambda _: answer(503, problem_json("unavailable", 503) | {"detail": f"No {VALUE}."}),
    ],
    ids=["unreached", "echo", "garbled echo", "quoted", "quoted until giving up"],
)
def test_failed_call_shows_no_value(client, server, call, failure):
    server.otherwise = failure
    with pytest.raises(RametError) as caught:
        call(client)
    assert VALUE.encode() in server.requests[0].content
    assert VALUE not in printed(caught.value)


def test_log_has_no_value(client, server, caplog):
    caplog.set_level(logging.DEBUG)
    server.answer(created())
    client.sandbox(secrets={"KEY": SECRET})
    assert "/v1/sandboxes" in caplog.text
    assert VALUE not in caplog.text
    assert KEY not in caplog.text


def test_store_secret(client, server):
    server.answer(answer(201, {"secret_id": "the-id", "hosts": ["one.test"]}))
    assert client.store_secret(SECRET, idempotency_key="mine") == "the-id"
    assert (server.routes, server.keys) == (["POST /v1/secrets"], ["mine"])
    assert server.last_json == {"value": VALUE, "hosts": ["one.test"]}
    with pytest.raises(InvalidRequest, match=r"secret must be Secret\(value"):
        client.store_secret(VALUE)
