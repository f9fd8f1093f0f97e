"""Runs the browser tests on a server of their own, in a network that has only loopback."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from stack import running_stack

SETTINGS = {
    # tests/provider.ts listens there. No other program can have the port, in this network.
    "RAMET_OIDC_ISSUER": "http://127.0.0.1:19420",
    "RAMET_OIDC_AUDIENCE": "ramet",
    "RAMET_OIDC_CLIENT_ID": "ramet-console",
    "RAMET_TEMPORAL_UI_PORT": "0",
    # A resumed sandbox then has pages that are only on disk.
    "RAMET_EAGER_LOAD_MIB": "0",
}


def main() -> int:
    os.chdir(Path(__file__).parents[1])
    with running_stack(SETTINGS) as stack:
        environment = {**stack.environment, "RAMET_URL": stack.url}
        stale = subprocess.call(["node", "scripts/generate.js", "--check"], env=environment)
        # Not in the checkout, where only root could delete it.
        results = tempfile.mkdtemp(prefix="ramet-console-results-")
        playwright = ["node_modules/.bin/playwright", "test", f"--output={results}", *sys.argv[1:]]
        failed = subprocess.call(playwright, env=environment)
        if failed:
            print(stack.log_tails(), file=sys.stderr)
        else:
            shutil.rmtree(results)
        return failed or stale


if __name__ == "__main__":
    sys.exit(main())
