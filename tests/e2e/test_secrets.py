"""A secret reaches its hosts and never the guest. Nor does the token with which a guest acts."""

import base64
import json
from uuid import uuid4

from guest import sh
from internet.content import README
from ramet import Egress, Secret
from stack import wait_until
from traces import contents_of, found_in, memory_of

CURL = 'curl -sS -H "Authorization: Bearer $KEY"'
REPOSITORY = "https://git:$KEY@one.test/repository.git"
# The site never asks for credentials, so git must offer them.
GIT = f'git -c http.proactiveAuth=basic clone -q "{REPOSITORY}" "$(mktemp -dp .)"'
# Python 3.13 checks certificates strictly. It needs less time to start without urllib.
PYTHON = """
import os, socket, ssl
context = ssl.create_default_context()
assert context.verify_flags & ssl.VERIFY_X509_STRICT
tls = context.wrap_socket(socket.create_connection(("one.test", 443)), server_hostname="one.test")
tls.sendall(b"GET / HTTP/1.1\\r\\nHost: one.test\\r\\nX-Key: %s\\r\\n\\r\\n" % os.environb[b"KEY"])
assert tls.recv(12) == b"HTTP/1.1 200"
"""


def new_secret():
    return Secret(f"sk-{uuid4().hex}", hosts=["one.test"])


def basic(value):
    return base64.b64encode(f"git:{value}".encode()).decode()


def assert_clients_send(sandbox, site, value):
    site.requests.clear()
    sh(sandbox, f"{CURL} https://one.test/echo -o echo.json && {GIT}")
    sh(sandbox, ["python", "-c", PYTHON])
    from_curl, *_, from_git, from_python = site.requests
    assert from_curl.headers["Authorization"] == f"Bearer {value}"
    assert from_git.headers["Authorization"] == f"Basic {basic(value)}"
    assert from_python.headers["X-Key"] == value


def test_a_secret_reaches_its_host_and_leaves_no_trace(client, stack, host, internet):
    secret = new_secret()
    parent = client.sandbox("python", egress=Egress(allow=[]), secrets={"KEY": secret})
    placeholder = parent.info().secrets["KEY"].placeholder
    templates = host.files()

    def search(pieces, control):
        # The halves, since a page may end within the value.
        forms = (secret.value[:17], secret.value[17:], basic(secret.value)[8:28])
        assert found_in(pieces, [control, *forms]) == {control}

    def store():
        return contents_of(path for path in host.files() - templates if host.blocks in path.parents)

    assert_clients_send(parent, internet.one, secret.value)
    fork = parent.fork()
    assert_clients_send(fork, internet.one, secret.value)
    assert sh(fork, "cat tmp.*/README") == (README * 2).strip()
    echoed = json.loads(sh(fork, "sync && cat echo.json"))
    assert echoed["headers"]["authorization"] == f"Bearer {placeholder}"
    search(memory_of(host.vmm_pid(fork.sandbox_id)), placeholder)
    search(store(), placeholder)

    fork.pause()
    search(
        contents_of(p for p in host.files() - templates if p.parent.name == "packs"), placeholder
    )
    fork.resume()
    assert_clients_send(fork, internet.one, secret.value)

    for files in ("logs/*", "data/catalog*", "data/temporal*"):
        search(contents_of(stack.home.glob(files)), fork.sandbox_id)
    records = (p for p in host.runtime.glob("vms/*/*") if p.is_file())
    search(contents_of(records), "format_version")


def test_another_host_gets_the_placeholder_and_a_change_holds_at_once(client, internet):
    sandbox = client.sandbox(secrets={"KEY": new_secret()})
    placeholder = sandbox.info().secrets["KEY"].placeholder
    sandbox.write_file("sites.pem", internet.content.authority.read_bytes())
    rotated = new_secret()
    sandbox.update(secrets={"KEY": rotated})

    sh(sandbox, f"{CURL} https://one.test/ http://one.test/")
    sh(sandbox, f"{CURL} --cacert sites.pem https://two.test/")
    fronted = sh(sandbox, f"{CURL} -H 'Host: two.test' https://one.test/")

    sent = [each.headers["Authorization"] for each in internet.one.requests + internet.two.requests]
    assert sent == [f"Bearer {key}" for key in (rotated.value, placeholder, placeholder)]
    assert json.loads(fronted)["status"] == 421
    assert ("two.test", "host_mismatch") in {(each.host, each.reason) for each in sandbox.denials()}


def test_each_event_of_a_stream_arrives_before_the_next_is_sent(client, internet):
    sandbox = client.sandbox(secrets={"KEY": new_secret()})
    sh(sandbox, f"touch events; {CURL} -N https://one.test/stream/model >>events 2>&1 &")
    sent = ""
    for event in ("data: first\n\n", "data: second\n\n"):
        internet.one.stream("model").put(event)
        sent += event
        wait_until(lambda sent=sent: sandbox.read_file("events").decode() == sent, repr(event))


def call_api(sandbox, path, *options):
    """The status and body of a call that the guest makes with nothing but its variables."""
    script = 'curl -sS -w "\n%{http_code}" --oauth2-bearer "$RAMET_API_KEY" "$RAMET_URL$0" "$@"'
    body, _, status = sh(sandbox, ["sh", "-c", script, path, *options]).rpartition("\n")
    return int(status), json.loads(body)


def test_a_guest_forks_itself_and_its_fork_acts_only_as_itself(client):
    parent = client.sandbox(egress=Egress(allow=[]), api_access=True)
    own = f"/v1/sandboxes/{parent.sandbox_id}"

    status, answer = call_api(parent, f"{own}/forks", "--json", "{}")

    assert status == 201
    fork = client.get(answer["sandboxes"][0]["sandbox_id"])
    assert fork.info().parent_id == parent.sandbox_id
    assert fork.token not in json.dumps(answer)
    status, itself = call_api(fork, f"/v1/sandboxes/{fork.sandbox_id}")
    assert status == 200
    assert fork.token not in json.dumps(itself)
    assert call_api(fork, own)[0] == 403
    assert call_api(fork, own, "-H", f"Authorization: Bearer {parent.token}")[0] == 403

    parent.update(api_access=False)
    refusal = json.loads(sh(parent, f"curl -sS http://192.0.0.1:7263{own}"))
    assert "api_access" in refusal["detail"]
