"""This suite runs under each pinned client's own Python. ../test_clients.py starts it."""

import os

import pytest
from e2b_code_interpreter import Sandbox

# Without these the client would turn to its makers' service.
for name in ("E2B_API_URL", "E2B_SANDBOX_URL"):
    if not os.environ.get(name, "").startswith("http://127.0.0.1:"):
        pytest.exit(f"{name} must name a local server. Run ./dev test e2b.", 2)


@pytest.fixture(scope="session")
def sandbox():
    with Sandbox.create(timeout=3000, envs={"GREETING": "hello"}) as sandbox:
        yield sandbox
