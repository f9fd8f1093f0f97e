"""Let Codex fix a bug in a sandbox that reaches only the model's API, and never holds its key.

Get Codex for x86-64 Linux, whatever this machine is, and then run this once Ramet is up:

    tar -xzf "$(npm pack --silent @openai/codex@0.177.3-linux-x64)"
    export OPENAI_API_KEY=...
    python examples/coding_agent.py package/vendor/x86_64-unknown-linux-musl

OPENAI_BASE_URL can name another HTTPS server that has the Responses API.
"""

import argparse
import json
import os
import sys
from urllib.parse import urlsplit

from sample_project import add_repository

from ramet import Egress, Ramet, RametError, Secret

TASK = "A test of this project fails. Fix the bug, and leave the tests as they are."

# The VM confines the agent, so it needs neither a sandbox of its own nor anyone's approval.
CONFIG = """\
sandbox_mode = "danger-full-access"
approval_policy = "never"
model_provider = "proxied"

[model_providers.proxied]
name = "OpenAI, with the key put in on the way"
base_url = {base_url}
env_key = "OPENAI_API_KEY"
"""


def main(codex: str, base_url: str, key: str) -> None:
    secret = Secret(key, hosts=[urlsplit(base_url).hostname or base_url])
    with (
        Ramet() as client,
        client.sandbox(
            "python", egress=Egress(allow=[]), secrets={"OPENAI_API_KEY": secret}
        ) as sandbox,
    ):
        print("Copying Codex in", flush=True)
        sandbox.upload(codex, "/opt/codex", exclude=["voice"])
        sandbox.write_file("/root/.codex/config.toml", CONFIG.format(base_url=json.dumps(base_url)))
        add_repository(sandbox)

        sandbox.exec(
            ["/opt/codex/bin/codex", "exec", TASK],
            cwd="app",
            timeout=1800,
            check=True,
            on_output=lambda chunk: print(chunk.text, end="", flush=True),
        )

        print(f"\nIts change:\n{sandbox.exec('git diff', cwd='app', check=True).stdout}")
        passes = sandbox.exec("pytest -q", cwd="app").exit_code == 0
        print("The tests pass." if passes else "The tests still fail.")
        for denial in sandbox.denials():
            print(f"It was kept from {denial.host}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Runs Codex in a sandbox, with its key outside.")
    parser.add_argument("codex", help="the folder that has bin/codex")
    folder = parser.parse_args().codex
    if not (api_key := os.environ.get("OPENAI_API_KEY")):
        parser.error("set OPENAI_API_KEY")
    try:
        main(folder, os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1", api_key)
    except RametError as error:
        sys.exit(f"{type(error).__name__}: {error}")
