"""Bad input gets a 4xx problem document and a typed error, and both name the cause."""

import re

import pytest

from ramet import InvalidRequest, Ramet, SandboxNotFound, Unauthorized

UNKNOWN_ID = "sb" + "a" * 20
JSON = {"Content-Type": "application/json"}
SANDBOX_ROUTES = [
    ("POST", "/forks", {}),
    ("POST", "/exec", {"command": "true"}),
    ("POST", "/processes", {"command": "true"}),
    ("GET", "/files?path=file", None),
    ("PUT", "/files?path=file", {}),
    ("PUT", "/previews/8000", {}),
    ("POST", "/tokens", {}),
]


def assert_problem(answer, status, code, cause):
    assert answer.status_code == status, answer.text
    assert answer.headers["Content-Type"].startswith("application/problem+json")
    problem = answer.json()
    assert (problem["status"], problem["code"], problem["retryable"]) == (status, code, False)
    assert problem["type"] == f"urn:ramet:problem:{code}"
    assert problem["request_id"] == answer.headers["X-Request-Id"]
    assert problem["title"]
    assert re.search(cause, problem["detail"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"template": "fortran"}, "fortran"),
        ({"template": "../base"}, "template"),
        ({"vcpus": 0}, "vcpus"),
        ({"vcpus": 10**30}, "vcpus"),
        ({"memory_mib": 1}, "memory_mib"),
        ({"disk_mib": 1}, "disk_mib"),
        ({"name": UNKNOWN_ID}, "name"),
        ({"name": "a/b"}, "name"),
        ({"env": {"A=B": "c"}}, "env"),
        ({"env": {"A": "\0"}}, "env"),
    ],
)
def test_impossible_sandbox(client, rest, options, cause):
    assert_problem(rest.post("/v1/sandboxes", json=options), 400, "invalid_request", cause)
    with pytest.raises(InvalidRequest, match=cause) as caught:
        client.sandbox(**options)
    assert caught.value.request_id
    assert client.list() == []


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"template": ', "JSON"),
        (b"\xff\xfe{", "JSON"),
        (b"{} {}", "JSON"),
        (b"[]", "JSON|object"),
        (b'{"memory": 512}', "memory"),
        (b'{"vcpus": "many"}', "vcpus"),
        (b'{"labels": {"a": null}}', "labels"),
    ],
)
def test_malformed_body(rest, body, cause):
    answer = rest.post("/v1/sandboxes", content=body, headers=JSON)
    assert_problem(answer, 400, "invalid_request", cause)


def test_wrong_route_method_or_parameter(rest):
    assert_problem(rest.get("/v1/sandcastles"), 404, "not_found", "sandcastles")
    assert_problem(rest.get("/v1/operations/none"), 404, "not_found", "operation")
    assert_problem(rest.patch("/v1/templates"), 405, "invalid_request", "PATCH")
    for parameter in ("limit", "state", "cursor", "label"):
        answer = rest.get("/v1/sandboxes", params={parameter: "!"})
        assert_problem(answer, 400, "invalid_request", parameter)


def test_impossible_number_of_forks(client, sandbox, rest):
    for count in (0, -1, 1001, 1_000_000):
        answer = rest.post(f"/v1/sandboxes/{sandbox.sandbox_id}/forks", json={"count": count})
        assert_problem(answer, 400, "invalid_request", "count.*1,?000")
        with pytest.raises(InvalidRequest, match=r"1,?000"):
            sandbox.fork(count)
    with pytest.raises(InvalidRequest, match="name"):
        sandbox.fork(2, name="twins")
    assert client.list(parent_id=sandbox.sandbox_id) == []


def test_impossible_command(sandbox):
    for command in ([], ["a\0b"]):
        with pytest.raises(InvalidRequest, match="command"):
            sandbox.exec(command)


@pytest.mark.parametrize("key", ["", "ramet_" + "0" * 48], ids=["missing", "wrong"])
def test_bad_key(stack, rest, key):
    del rest.headers["Authorization"]
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    assert_problem(rest.post("/v1/sandboxes", json={}, headers=headers), 401, "unauthorized", "key")
    with Ramet(stack.url, api_key=key) as client, pytest.raises(Unauthorized, match="key"):
        client.sandbox()


def test_unknown_id(client, rest):
    for method, route, body in [("GET", "", None), ("DELETE", "", None), *SANDBOX_ROUTES]:
        answer = rest.request(method, f"/v1/sandboxes/{UNKNOWN_ID}{route}", json=body)
        assert_problem(answer, 404, "sandbox_not_found", UNKNOWN_ID)
    with pytest.raises(SandboxNotFound, match=UNKNOWN_ID):
        client.get(UNKNOWN_ID)


@pytest.mark.parametrize("name", ["../templates", "a/b", "a\\b", "a?b", "a;b", "%", "é", "a\0"])
def test_name_that_looks_like_syntax(client, name):
    with pytest.raises((SandboxNotFound, InvalidRequest)):
        client.get(name)


def test_destroyed_id(sandbox, rest):
    sandbox.destroy()
    for method, route, body in SANDBOX_ROUTES:
        answer = rest.request(method, f"/v1/sandboxes/{sandbox.sandbox_id}{route}", json=body)
        assert_problem(answer, 404, "sandbox_not_found", "was destroyed")
    for call in (sandbox.fork, lambda: sandbox.exec("true"), lambda: sandbox.read_file("file")):
        with pytest.raises(SandboxNotFound, match="was destroyed"):
            call()
