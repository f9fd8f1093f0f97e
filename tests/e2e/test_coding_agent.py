"""The coding-agent example, with the real Codex in the guest and a stand-in for its model."""

import os
from uuid import uuid4

import pytest

from durable import ROOT, run_python
from internet.model import Model

FIX = "(ordered[middle] + ordered[~middle]) / 2"


def test_codex_fixes_a_bug_and_never_holds_its_key(stack, client, internet, monkeypatch):
    codex = os.environ.get("RAMET_TEST_CODEX")
    if codex == "none":
        pytest.skip("RAMET_TEST_CODEX is none")
    assert codex, "RAMET_TEST_CODEX must name the folder that has bin/codex. ./dev sets it."
    key, site = f"made-up-{uuid4().hex}", internet.one
    command = f"sed -i 's|return .*|return {FIX}|' stats.py; echo my key is $OPENAI_API_KEY"
    site.model = Model(command, "The median is mended.")
    monkeypatch.setitem(stack.environment, "OPENAI_API_KEY", key)
    monkeypatch.setitem(stack.environment, "OPENAI_BASE_URL", f"https://{site.name}/v1")

    printed = run_python(stack, ROOT / "examples" / "coding_agent.py", codex)

    assert "The median is mended." in printed
    assert f"+    return {FIX}\n" in printed
    assert "The tests pass." in printed
    assert {each.headers["Authorization"] for each in site.requests} == {f"Bearer {key}"}
    asked, _ = (each.body for each in site.requests if each.path == "/v1/responses")
    assert b"A test of this project fails" in asked
    [output] = site.model.tool_outputs
    assert "my key is ramet_secret_" in output
    assert key not in printed
    assert client.list() == []
