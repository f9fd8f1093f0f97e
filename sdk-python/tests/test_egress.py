import copy
import dataclasses
import json
import pickle
from datetime import datetime, timezone

import pytest

from durable_fakes import AT, SNAPSHOT, evaluation_answer, run_answer
from fakes import ID, created, forked, ok, sandbox_json
from ramet import Candidate, Denial, Egress, InvalidRequest, SandboxInfo, Secret, SecretInfo

SECRET_ID = "se" + "d" * 20
NETWORK_JSON = {
    "egress": {"allow": ["one.test"]},
    "secrets": {"KEY": {"hosts": ["two.test"], "placeholder": "stand-in"}},
    "api_access": True,
}
CALLS = {
    "sandbox": (lambda client, _, **given: client.sandbox(**given), created()),
    "fork": (lambda _, sandbox, **given: sandbox.fork(**given), forked("child")),
    "restore": (lambda client, _, **given: client.restore(SNAPSHOT, **given), forked("child")),
    "update": (lambda _, sandbox, **given: sandbox.update(**given), ok(**sandbox_json())),
    "best_of": (
        lambda client, _, **given: client.best_of(ID, [Candidate("a")], **given),
        evaluation_answer("running"),
    ),
    "start_run": (lambda client, _, **given: client.start_run(**given), run_answer("running")),
}


@pytest.fixture(params=CALLS)
def sent(request, client, sandbox, server):
    """Makes each call that takes network options in turn, and returns those that it sent."""
    call, success = CALLS[request.param]
    server.otherwise = success

    def sent(**given):
        call(client, sandbox, **given)
        return {name: value for name, value in server.last_json.items() if name in NETWORK_JSON}

    return sent


def test_options_are_sent_only_when_given_and_also_when_empty(sent):
    assert sent() == {}
    assert sent(egress=Egress.OPEN) == {"egress": {"open": True}}
    assert sent(egress=Egress(allow=[]), secrets={}, api_access=False) == {
        "egress": {"allow": []},
        "secrets": {},
        "api_access": False,
    }
    assert sent(
        egress=Egress(allow=["*.one.test:443", "203.0.113.0/24"]),
        secrets={"NEW": Secret("the-value", ["two.test"]), "STORED": SECRET_ID},
        api_access=True,
    ) == {
        "egress": {"allow": ["*.one.test:443", "203.0.113.0/24"]},
        "secrets": {
            "NEW": {"value": "the-value", "hosts": ["two.test"]},
            "STORED": {"secret_id": SECRET_ID},
        },
        "api_access": True,
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"allow": "example.com"}, r'allow must be a list of .*\["example.com"\], not str'),
        ({"allow": b"example.com"}, "not bytes"),
        ({"allow": {"example.com": 443}}, "not dict"),
        ({"allow": True}, "not bool"),
        ({"allow": ["example.com", 443]}, r"allow\[1\] must be a string, not int"),
        ({"allow": [["example.com"]]}, r"allow\[0\] must be a string, not list"),
        ({"allow": None}, r"needs a list.*Egress\.OPEN"),
        ({}, "needs a list"),
        ({"open": "no"}, "open must be True or False"),
        ({"allow": ["example.com"], "open": True}, "cannot be open and have a list"),
    ],
)
def test_slip_in_an_egress(arguments, message):
    with pytest.raises(InvalidRequest, match=message):
        Egress(**arguments)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(
            ({"egress": slip}, r"egress must be Egress\(allow=.*deny all, or Egress\.OPEN, not")
            for slip in (["example.com"], [], {"allow": []}, "none", False, Egress)
        ),
        ({"api_access": "yes"}, "api_access must be True or False"),
    ],
)
def test_slip_in_an_option(client, options, message):
    with pytest.raises(InvalidRequest, match=message):
        client.sandbox(**options)


def test_egress_is_a_value():
    rules = ["one.test"]
    egress = Egress(allow=rules)
    rules.append("two.test")
    assert egress == Egress(iter(["one.test"])) == pickle.loads(pickle.dumps(egress))
    assert len({egress, Egress(allow=[]), Egress.OPEN, dataclasses.replace(Egress.OPEN)}) == 3
    assert repr([egress, Egress.OPEN]) == "[Egress(allow=['one.test']), Egress.OPEN]"
    with pytest.raises(dataclasses.FrozenInstanceError):
        Egress.OPEN.allow = ("one.test",)


def test_set_of_rules_is_sent_alike_by_every_process():
    rules = [f"{letter}.test" for letter in "abcdefghijkl"]
    assert Egress(allow=set(rules)).allow == tuple(rules)


@pytest.mark.parametrize(
    ("answered", "expected"),
    [
        ({"open": True}, Egress.OPEN),
        ({"open": True, "allow": None}, Egress.OPEN),
        ({"allow": []}, Egress(allow=[])),
        ({"open": None, "allow": ["one.test"]}, Egress(allow=["one.test"])),
    ],
)
def test_info_has_the_network(sandbox, server, answered, expected):
    server.answer(ok(**sandbox_json(**NETWORK_JSON | {"egress": answered})))
    info = sandbox.info()
    for each in (info, pickle.loads(pickle.dumps(info)), dataclasses.replace(info, name="other")):
        assert (each.egress, each.api_access) == (expected, True)
        assert each.secrets == {"KEY": SecretInfo(hosts=("two.test",), placeholder="stand-in")}
    assert "stand-in" in json.dumps(dataclasses.asdict(info), default=str)


def test_record_without_a_network_matches_one_with(sandbox, server):
    server.answer(ok(**sandbox_json()), ok(**sandbox_json(**NETWORK_JSON)))
    older, newer = sandbox.info(), sandbox.info()
    assert not vars(older).keys() & NETWORK_JSON.keys()
    for each in (older, SandboxInfo(**vars(older)), copy.deepcopy(older)):
        assert (each.egress, each.secrets, each.api_access) == (None, None, None)
        assert (each, repr(each)) == (newer, repr(newer))


def test_denials(sandbox, server):
    name = {"protocol": "dns", "host": "two.test", "port": None, "reason": "why", "count": 2}
    address = name | {"protocol": "tcp", "host": "203.0.113.7", "port": 443}
    server.answer(ok(denials=[each | {"last_at": AT} for each in (name, address)]))
    at = datetime(2026, 1, 2, 3, 4, 5, tzinfo=timezone.utc)
    assert sandbox.denials() == [Denial(**each, last_at=at) for each in (name, address)]
    assert server.routes == [f"GET /v1/sandboxes/{ID}/denials"]
