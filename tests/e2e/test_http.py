"""The parts of the REST API that the SDK does not use."""

import re

from stack import wait_until


def test_openapi_describes_every_route_and_needs_no_key(rest):
    del rest.headers["Authorization"]
    document = rest.get("/v1/openapi.json").raise_for_status().json()
    assert document["openapi"].startswith("3.")
    described = {
        f"{method.upper()} {re.sub(r'{[^}]+}', '*', path)}"
        for path, methods in document["paths"].items()
        for method in methods
    }
    assert described >= {
        "POST /v1/sandboxes",
        "GET /v1/sandboxes",
        "GET /v1/sandboxes/*",
        "DELETE /v1/sandboxes/*",
        "POST /v1/sandboxes/*/forks",
        "POST /v1/sandboxes/*/exec",
        "POST /v1/sandboxes/*/processes",
        "GET /v1/sandboxes/*/processes/*/output",
        "PUT /v1/sandboxes/*/files",
        "GET /v1/sandboxes/*/files",
        "GET /v1/operations/*",
        "GET /v1/templates",
        "PATCH /v1/sandboxes/*",
        *(f"POST /v1/sandboxes/*/{verb}" for verb in ("pause", "resume", "rollback", "snapshots")),
        *(f"GET /v1/{kind}" for kind in ("snapshots", "evaluations", "runs")),
        *(f"GET /v1/{kind}/*" for kind in ("snapshots", "evaluations", "runs", "artifacts")),
        *(f"DELETE /v1/{kind}/*" for kind in ("snapshots", "evaluations", "runs")),
        *(f"POST /v1/{kind}" for kind in ("evaluations", "runs", "artifacts")),
        "POST /v1/snapshots/*/restores",
        "GET /v1/evaluations/*/candidates",
        "GET /v1/evaluations/*/events",
        "POST /v1/evaluations/*/cancel",
        *(f"POST /v1/runs/*/{verb}" for verb in ("steps", "step-batches", "finish", "cancel")),
        "GET /v1/runs/*/steps",
        "GET /v1/runs/*/step",
        *(f"GET /v1/sandboxes/*/{kind}" for kind in ("denials", "previews")),
        *(f"{method} /v1/sandboxes/*/previews/*" for method in ("PUT", "DELETE")),
        *(f"POST /v1/{path}" for path in ("sandboxes/*/tokens", "secrets", "signing-keys/rotate")),
        *(f"GET /v1/{kind}" for kind in ("usage", "quota", "audit")),
    }


def test_openapi_has_the_fields_that_a_sandbox_really_has(sandbox, rest):
    schemas = rest.get("/v1/openapi.json").json()["components"]["schemas"]
    actual = rest.get(f"/v1/sandboxes/{sandbox.sandbox_id}").json()
    assert set(actual) in [set(schema.get("properties", ())) for schema in schemas.values()]


def test_operators_routes_need_no_key(rest):
    del rest.headers["Authorization"]
    assert [rest.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
    assert "# TYPE " in rest.get("/metrics").raise_for_status().text


def test_operation_can_be_polled_and_exec_answers_in_text(sandbox, rest):
    accepted = rest.post(f"/v1/sandboxes/{sandbox.sandbox_id}/forks?wait=0", json={"count": 2})
    assert (accepted.status_code, accepted.json()["kind"]) == (202, "fork")

    def finished():
        operation = rest.get(f"/v1/operations/{accepted.json()['operation_id']}?wait=5").json()
        return operation if operation["state"] != "running" else None

    operation = wait_until(finished, "the fork")
    assert (operation["state"], operation["error"]) == ("succeeded", None)
    assert [each["state"] for each in operation["sandboxes"]] == ["running"] * 2
    child_id = operation["sandboxes"][0]["sandbox_id"]
    result = rest.post(f"/v1/sandboxes/{child_id}/exec", json={"command": "cat", "stdin": "é"})
    assert (result.json()["stdout"], result.json()["exit_code"]) == ("é", 0)
