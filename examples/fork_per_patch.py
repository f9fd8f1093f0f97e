"""Try each candidate patch in its own fork of one live sandbox.

The sandbox is set up once, with a repository whose test fails and a server that keeps its state
in RAM. Every fork starts from that moment, with the server still running.

Run it with `python examples/fork_per_patch.py` once Ramet is up.
"""

import sys
import time

from sample_project import PATCHES, add_repository

from ramet import Ramet, RametError, Sandbox

# Nothing here reaches the disk: a restarted server would have another session and no visits.
SERVER = """\
import http.server, os, secrets, socketserver

session, visits = secrets.token_hex(3), 0

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        global visits
        visits += self.path == "/visit"
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"pid {os.getpid()}, session {session}, {visits} visits".encode())

socketserver.TCPServer(("127.0.0.1", 8000), Handler).serve_forever()
"""

ROW = "{:<16}{:<7}{:>8}{:>10}{:>10}   {}"


def start_server(sandbox: Sandbox) -> None:
    sandbox.write_file("server.py", SERVER)
    sandbox.exec("python server.py >server.log 2>&1 &", check=True)
    for _ in range(3):
        sandbox.exec(
            "curl -fsS --retry 60 --retry-delay 1 --retry-connrefused 127.0.0.1:8000/visit",
            check=True,
        )


def server_state(sandbox: Sandbox) -> str:
    answer = sandbox.exec("curl -fsS 127.0.0.1:8000", timeout=30)
    return answer.stdout if answer.exit_code == 0 else "gone"


def run_tests(sandbox: Sandbox) -> str:
    exit_code = sandbox.exec("pytest -q", cwd="app").exit_code
    return {0: "pass", 1: "FAIL"}.get(exit_code, "ERROR")


def mebibytes(size: int | None) -> str:
    return "?" if size is None else f"{size / 2**20:.0f} MiB"


def try_patch(parent: Sandbox, name: str, patch: str) -> str:
    """Prints the patch's row, and returns the server's state as its fork saw it."""
    start = time.monotonic()
    with parent.fork() as fork:
        fork_time = f"{(time.monotonic() - start) * 1000:.0f} ms"
        fork.exec(["git", "apply"], cwd="app", stdin=patch, check=True)
        verdict = run_tests(fork)
        state = server_state(fork)
        info = fork.info()
    shared, private = mebibytes(info.shared_memory_bytes), mebibytes(info.private_memory_bytes)
    print(ROW.format(name, verdict, fork_time, shared, private, state), flush=True)
    return state


def main() -> None:
    print("Starting a python sandbox (about a minute the first time)", flush=True)
    with Ramet() as client, client.sandbox("python") as parent:
        print(f"  {parent.sandbox_id} runs on {parent.info().vmm}")

        print("Adding a git repository (without KVM, the guest is about 11x slower)", flush=True)
        add_repository(parent)
        print(f"  its tests: {run_tests(parent)}")

        print("Starting a server that keeps its state in RAM", flush=True)
        start_server(parent)
        original = server_state(parent)
        print(f"  {original}")

        print(f"Forking once for each of {len(PATCHES)} patches\n")
        print(ROW.format("PATCH", "TESTS", "FORK", "SHARED", "PRIVATE", "SERVER"), flush=True)
        states = {try_patch(parent, name, patch) for name, patch in PATCHES.items()}

    if states != {original} or original == "gone":
        sys.exit("\nThe server was not the same in every fork.")
    print("\nThe server ran on in every fork, with the same pid and state.")


if __name__ == "__main__":
    try:
        main()
    except RametError as error:
        sys.exit(f"{type(error).__name__}: {error}")
