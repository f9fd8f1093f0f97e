"""Tenants that an operator makes with the real command line, and their credentials on real VMs."""

import json
import subprocess

import pytest

from guest import sh
from ramet import Ramet, RateLimited, SandboxNotFound, Unauthorized
from stack import TIME_SCALE, remove_everything, wait_until


def admin(stack, *arguments, status=0):
    """Runs `ramet-server admin`. Returns its output, or its errors if it is meant to fail."""
    ended = subprocess.run(
        [stack.environment["RAMET_SERVER"], "admin", *arguments],
        env=stack.environment,
        capture_output=True,
        text=True,
        timeout=120 * TIME_SCALE,
        check=False,
    )
    assert ended.returncode == status, ended.stderr
    return ended.stderr if status else ended.stdout


@pytest.fixture(scope="module")
def keys(stack):
    made = {}
    for tenant in ("north", "south"):
        assert tenant in admin(stack, "create-tenant", tenant)
        made[tenant] = admin(stack, "create-key", tenant, "first").strip()
    return made


@pytest.fixture
def north(stack, keys):
    with Ramet(stack.url, api_key=keys["north"]) as client:
        yield client
        remove_everything(client)


@pytest.fixture
def south(stack, keys):
    with Ramet(stack.url, api_key=keys["south"]) as client:
        yield client
        remove_everything(client)


@pytest.fixture
def attempt(rest):
    """Runs a command with a credential. Returns the output, or the status and the reason."""

    def attempt(credential, sandbox):
        answer = rest.post(
            f"/v1/sandboxes/{sandbox.sandbox_id}/exec",
            json={"command": ["printf", "ran"]},
            headers={"Authorization": f"Bearer {credential}"},
        )
        body = answer.json()
        return body["stdout"] if answer.is_success else f"{answer.status_code} {body['detail']}"

    return attempt


def test_tenants_share_a_name_and_nothing_else(north, south):
    ours, theirs = north.sandbox(name="work"), south.sandbox(name="work")
    ours.write_file("file", "north")
    theirs.write_file("file", "south")

    assert [sh(client.get("work"), "cat file") for client in (north, south)] == ["north", "south"]
    assert [each.sandbox_id for each in south.list()] == [theirs.sandbox_id]
    with pytest.raises(SandboxNotFound):
        south.get(ours.sandbox_id)
    assert ours.sandbox_id in repr(north.audit())
    assert ours.sandbox_id not in repr(south.audit())


def test_bad_tokens_run_nothing(north, attempt):
    sandbox = north.sandbox()
    fork = sandbox.fork()
    brief = sandbox.issue_token(scopes=["exec"], expires_in=0.2).token
    token = sandbox.issue_token(scopes=["exec"]).token
    reader = sandbox.issue_token(scopes=["info"]).token

    assert attempt(token, sandbox) == "ran"
    assert attempt(token, fork).startswith("403")
    assert attempt(reader, sandbox).startswith("403 This needs the scope exec")
    assert attempt(reader.replace("_info_", "_exec_"), sandbox).startswith("401")
    assert attempt(token.replace(sandbox.sandbox_id, fork.sandbox_id), fork).startswith("401")
    wait_until(lambda: "401 The sandbox token expired" in attempt(brief, sandbox), "the expiry")

    own = sandbox.token
    north.rotate_signing_key(grace=3600)
    assert attempt(token, sandbox) == attempt(own, sandbox) == "ran"
    north.rotate_signing_key()
    assert all("rotated out" in attempt(each, sandbox) for each in (token, own))
    assert attempt(north.get(sandbox.sandbox_id).token, sandbox) == "ran"


def test_operator_limits_and_revokes(stack):
    admin(stack, "create-tenant", "east")
    key = json.loads(admin(stack, "create-key", "east", "ci", "--json"))
    admin(stack, "set-rate-limit", "east", "0.001", "--burst", "1")
    quota = admin(stack, "set-quota", "east", "--vcpus", "3")
    assert quota.splitlines()[1].split() == ["-", "3", "-", "-"]

    with Ramet(stack.url, api_key=key["api_key"], retry_timeout=0) as client:
        assert client.list() == []
        with pytest.raises(RateLimited):
            client.list()
        admin(stack, "revoke-key", "east", key["key_id"])
        with pytest.raises(Unauthorized, match="revoked"):
            client.list()

    last = admin(stack, "audit", "--tenant", "east").splitlines()[-1].split()
    assert last[1:5] == ["east", "unauthenticated", key["key_id"], "listSandboxes"]
    assert admin(stack, "keys", "west", status=1) == "error: There is no tenant 'west'.\n"
