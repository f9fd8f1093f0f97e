"""A program forks the whole sandbox that it runs in, as `os.fork` does a process.

With `api_access` it can call the API about its own sandbox, and needs no key and no other network.

Run it with `python examples/self_fork.py` once Ramet is up.
"""

from ramet import Egress, Ramet

AGENT = """\
import json, os, pathlib, urllib.request

def my_id():
    return json.loads(pathlib.Path("/run/ramet/identity.json").read_text())["sandbox_id"]

def fork():
    "Returns True in the copy, and False in the original."
    original = my_id()
    url = f"{os.environ['RAMET_URL']}/v1/sandboxes/{original}/forks"
    try:
        request = urllib.request.Request(url, b"{}", {"Content-Type": "application/json"})
        urllib.request.urlopen(request).read()
    except OSError:
        # The copy wakes inside this call, with an id of its own and its connection reset.
        if my_id() == original:
            raise
    return my_id() != original

plan = ["read the task"]
plan.append("rewrite it" if fork() else "patch it")
pathlib.Path("plan.txt").write_text(", ".join(plan))
print(my_id(), "chose to", plan[-1])
"""

with (
    Ramet() as client,
    client.sandbox("python", egress=Egress(allow=[]), api_access=True) as original,
):
    agent = original.spawn(["python", "-c", AGENT])
    if (ended := agent.wait()).exit_code != 0:
        raise SystemExit(ended.stderr)
    [copy] = client.list(parent_id=original.sandbox_id)
    try:
        for name, sandbox in (("The original", original), ("Its copy", copy)):
            print(f"{name}: {sandbox.process(agent.process_id).wait().stdout.strip()}")
            print(f"  plan.txt: {sandbox.read_file('plan.txt').decode()}")
    finally:
        copy.destroy()
