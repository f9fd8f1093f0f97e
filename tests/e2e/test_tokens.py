"""A sandbox's token allows info, exec, files and fork on that sandbox alone."""

import json

import pytest

from guest import sh
from ramet import InvalidRequest, Ramet, Unauthorized


@pytest.fixture
def scoped(stack, sandbox):
    with Ramet(stack.url, api_key=sandbox.token) as scoped:
        yield scoped


def test_what_a_token_allows(sandbox, scoped):
    own = scoped.get(sandbox.sandbox_id)
    assert own.info().state == "running"
    own.write_file("file", "text")
    assert own.read_file("file") == b"text"
    assert sh(own, "cat file") == sh(own, "cat file", on_output=id) == "text"
    assert own.fork().sandbox_id != sandbox.sandbox_id


def test_guest_is_not_told_its_token(sandbox):
    identity = json.loads(sandbox.read_file("/run/ramet/identity.json"))
    assert identity == {"sandbox_id": sandbox.sandbox_id}


def test_token_neither_names_nor_labels_a_fork(sandbox, scoped):
    own = scoped.get(sandbox.sandbox_id)
    with pytest.raises(InvalidRequest, match="name: cannot be set"):
        own.fork(name="mine")
    with pytest.raises(InvalidRequest, match="labels: cannot be set"):
        own.fork(labels={"role": "mine"})


def test_token_neither_creates_lists_nor_destroys(sandbox, scoped):
    for call in (scoped.sandbox, scoped.list, scoped.get(sandbox.sandbox_id).destroy):
        with pytest.raises(Unauthorized):
            call()
    assert sandbox.info().state == "running"


def test_token_opens_no_route_of_a_relative(sandbox, rest):
    child = sandbox.fork(name="child")
    routes = [
        ("GET", "", None),
        ("DELETE", "", None),
        ("POST", "/forks", {}),
        ("POST", "/exec", {"command": "true"}),
        ("POST", "/processes", {"command": "true"}),
        ("GET", "/processes/p/output", None),
        ("GET", "/files?path=/etc/passwd", None),
        ("PUT", "/files?path=file", {}),
        ("GET", "/denials", None),
        ("GET", "/previews", None),
        ("PUT", "/previews/8000", {}),
        ("POST", "/tokens", {}),
    ]
    strangers = [(sandbox, child.sandbox_id), (sandbox, "child"), (child, sandbox.sandbox_id)]
    for holder, target in strangers:
        headers = {"Authorization": f"Bearer {holder.token}"}
        for method, route, body in routes:
            answer = rest.request(
                method, f"/v1/sandboxes/{target}{route}", json=body, headers=headers
            )
            assert (answer.status_code, answer.json()["code"]) == (403, "unauthorized"), route
