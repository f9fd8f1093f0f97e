"""Give a sandbox one host, and a key that it can use but not read. Then fork it.

Run it with `python examples/walled_agent.py HOST` once Ramet is up. HOST is an HTTPS server of
yours, which gets two GET requests with a made-up key.
"""

import argparse
import sys
from contextlib import suppress
from uuid import uuid4

from ramet import Egress, Ramet, RametError, Sandbox, Secret

ELSEWHERE = "elsewhere.test"
CALL = 'curl -sS -o /dev/null -w "%{http_code}" -H "Authorization: Bearer $API_KEY" "https://$HOST"'


def call(sandbox: Sandbox, host: str) -> str:
    result = sandbox.exec(CALL, env={"HOST": host}, timeout=60)
    return f"HTTP {result.stdout}" if result.exit_code == 0 else result.stderr.strip()


def serve_page(sandbox: Sandbox) -> None:
    sandbox.write_file("site/index.html", "<h1>Hello from behind the wall</h1>")
    sandbox.exec("python -m http.server -b 127.0.0.1 -d site 8000 >server.log 2>&1 &", check=True)
    sandbox.exec(
        "curl -fsS --retry 60 --retry-delay 1 --retry-connrefused 127.0.0.1:8000", check=True
    )


def main(host: str) -> None:
    labels = {"job": uuid4().hex}
    print("Starting a python sandbox (about a minute the first time)", flush=True)
    with (
        Ramet() as client,
        client.sandbox(
            "python",
            labels=labels,
            egress=Egress(allow=[f"{host}:443"]),
            secrets={"API_KEY": Secret(f"made-up-{uuid4().hex}", hosts=[host])},
        ) as parent,
    ):
        print(f"  its API_KEY is {parent.exec('printenv API_KEY').stdout.strip()}")
        print(f"  {host}: {call(parent, host)}")
        serve_page(parent)

        print("Forking it, with the list, the secret and a running web server", flush=True)
        with parent.fork() as fork:
            for name in (host, ELSEWHERE):
                print(f"  {name}: {call(fork, name)}")
            for denial in fork.denials():
                print(f"  denied {denial.host} ({denial.protocol}, {denial.reason})")

            print(f"The fork's private preview is {fork.expose(8000).url}")
            with suppress(EOFError):
                input("Open it, then press Enter. ")

        print("Usage")
        for sandbox_id, used in client.usage(labels=labels, group_by="sandbox").groups.items():
            print(f"  {sandbox_id} {used.vcpu_seconds:.2f} vCPU-seconds")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("host", help="a name, without https://")
    try:
        main(parser.parse_args().host)
    except RametError as error:
        sys.exit(f"{type(error).__name__}: {error}")
