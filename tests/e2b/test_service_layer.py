"""E2B's routes have the same walls, limits and audit as Ramet's own, and the same sandboxes."""

import json
import struct
import uuid

import httpx
import pytest

from ramet import Ramet
from stack import TIME_SCALE, wait_until

CONTROL = [
    ("GET", "/sandboxes/{id}", None),
    ("POST", "/sandboxes/{id}/connect", {"timeout": 60}),
    ("POST", "/v2/sandboxes/{id}/connect", {}),
    ("POST", "/sandboxes/{id}/timeout", {"timeout": 0}),
    ("POST", "/sandboxes/{id}/pause", {}),
    ("POST", "/sandboxes/{id}/fork", {}),
    ("POST", "/sandboxes/{id}/snapshots", {}),
    ("PUT", "/sandboxes/{id}/network", {}),
    ("DELETE", "/sandboxes/{id}", None),
    ("DELETE", "/templates/{snapshot}", None),
]
PID = {"process": {"pid": 1}}
STREAMS = ("Start", "Connect", "StreamInput", "WatchDir")
INSIDE = [
    ("GET", "/health", None),
    ("GET", "/files?path=/etc/hostname", None),
    ("POST", "/files?path=intruder", "text"),
    ("POST", "/process.Process/Start", {"process": {"cmd": "touch", "args": ["intruder"]}}),
    ("POST", "/process.Process/Connect", PID),
    ("POST", "/process.Process/List", {}),
    ("POST", "/process.Process/SendInput", {**PID, "input": {"stdin": ""}}),
    ("POST", "/process.Process/StreamInput", {"start": PID}),
    ("POST", "/process.Process/CloseStdin", PID),
    ("POST", "/process.Process/SendSignal", {**PID, "signal": "SIGNAL_SIGTERM"}),
    ("POST", "/process.Process/Update", PID),
    ("POST", "/filesystem.Filesystem/Stat", {"path": "/"}),
    ("POST", "/filesystem.Filesystem/ListDir", {"path": "/"}),
    ("POST", "/filesystem.Filesystem/MakeDir", {"path": "intruder"}),
    ("POST", "/filesystem.Filesystem/Move", {"source": ".bashrc", "destination": "intruder"}),
    ("POST", "/filesystem.Filesystem/Remove", {"path": ".bashrc"}),
    ("POST", "/filesystem.Filesystem/WatchDir", {"path": "/"}),
    ("POST", "/filesystem.Filesystem/CreateWatcher", {"path": "/"}),
    ("POST", "/filesystem.Filesystem/GetWatcherEvents", {"watcherId": "w"}),
    ("POST", "/filesystem.Filesystem/RemoveWatcher", {"watcherId": "w"}),
    ("POST", "/execute", {"code": "open('intruder', 'w')"}),
    ("POST", "/contexts", {}),
    ("GET", "/contexts", None),
    ("POST", "/contexts/default/restart", None),
    ("DELETE", "/contexts/default", None),
]


class Tenant:
    """A new one, whose key is made in Ramet's form and used in E2B's."""

    def __init__(self, stack):
        self.stack = stack
        tenant_id = f"e2b-{uuid.uuid4().hex[:8]}"
        self.path = f"/v1/admin/tenants/{tenant_id}"
        self.administer("POST", "/v1/admin/tenants", {"tenant_id": tenant_id})
        self.key = self.administer("POST", f"{self.path}/keys", {"name": "a"})
        self.e2b_key = self.key["api_key"].replace("ramet_", "e2b_")

    def administer(self, verb, path, body=None):
        with self.stack.operator() as operator:
            answer = operator.request(verb, path, json=body).raise_for_status()
        return answer.json() if answer.content else None

    def call(self, verb, path, body=None, **headers):
        return send(self.stack, verb, path, body, {"X-API-Key": self.e2b_key, **headers})

    def create(self, **options):
        made = self.call("POST", "/v2/sandboxes", {"templateID": "base", **options})
        return made.raise_for_status().json()

    def post(self, path, body):
        """To Ramet's own API."""
        headers = {"Authorization": f"Bearer {self.key['api_key']}"}
        with self.stack.rest() as rest:
            return rest.post(path, json=body, headers=headers).raise_for_status().json()

    def get(self, path):
        headers = {"Authorization": f"Bearer {self.key['api_key']}"}
        with self.stack.rest() as rest:
            return rest.get(path, headers=headers).raise_for_status().json()

    def audit(self):
        return self.get("/v1/audit?limit=1000")["events"]

    def every_port(self, sandbox_id):
        return self.get(f"/v1/sandboxes/{sandbox_id}/previews")["every_port"]


HTTP = httpx.Client(trust_env=False, timeout=120 * TIME_SCALE)


def send(stack, verb, path, body, headers):
    content = b"" if body is None else json.dumps(body).encode()
    kind = "application/json"
    if path.endswith(STREAMS):
        content, kind = struct.pack(">BI", 0, len(content)) + content, "application/connect+json"
    headers = {"Content-Type": kind, **headers}
    return HTTP.request(verb, f"{stack.url}/e2b{path}", content=content, headers=headers)


def inside(sandbox):
    return {"E2b-Sandbox-Id": sandbox["sandboxID"], "X-Access-Token": sandbox["envdAccessToken"]}


def status_of(answer):
    """A Connect stream has its refusal in its last envelope."""
    if answer.headers.get("Content-Type") != "application/connect+json":
        return answer.status_code
    assert answer.content[0] == 2
    code = json.loads(answer.content[5:])["error"]["code"]
    return {"unauthenticated": 401, "permission_denied": 403, "unavailable": 502}[code]


def visit(stack, sandbox_id, **headers):
    host = f"8000-{sandbox_id}.localhost"
    answer = HTTP.get(f"http://127.0.0.1:{stack.preview_port}", headers={"Host": host, **headers})
    return answer.headers["X-Ramet-Error"]


@pytest.fixture(scope="module")
def owner(stack):
    return Tenant(stack)


@pytest.fixture(scope="module")
def pair(owner):
    """A sandbox with private hosts, and its fork."""
    first = owner.create(network={"allowPublicTraffic": False}, timeout=3000)
    forks = owner.call("POST", f"/sandboxes/{first['sandboxID']}/fork", {"timeout": 3000}).json()
    both = first, forks[0]["sandbox"]
    yield both
    for sandbox in both:
        owner.call("DELETE", f"/sandboxes/{sandbox['sandboxID']}")


def test_another_tenants_key_reaches_nothing(stack, owner, pair):
    sandbox_id, stranger = pair[0]["sandboxID"], Tenant(stack)
    taken = owner.call("POST", f"/sandboxes/{sandbox_id}/snapshots", {"name": "mine"})
    snapshot_id = taken.json()["snapshotID"]
    for verb, path, body in CONTROL:
        filled = path.format(id=sandbox_id, snapshot=snapshot_id)
        assert stranger.call(verb, filled, body).status_code == 404, path
    for template, status in ((snapshot_id, 404), ("mine", 400)):
        assert stranger.call("POST", "/sandboxes", {"templateID": template}).status_code == status
    for path in ("/v2/sandboxes", "/snapshots", f"/snapshots?sandboxID={sandbox_id}"):
        assert stranger.call("GET", path).json() == []
        assert owner.call("GET", path).json() != []
    foreign = {"E2b-Sandbox-Id": sandbox_id, "X-Access-Token": stranger.e2b_key}
    for verb, path, body in INSIDE:
        assert status_of(send(stack, verb, path, body, foreign)) == 502, path
    assert owner.call("GET", f"/sandboxes/{sandbox_id}").json()["state"] == "running"
    assert owner.call("DELETE", f"/templates/{snapshot_id}").status_code == 204


def test_a_token_opens_only_its_own_sandbox(stack, pair):
    own, sibling = pair
    named = {"E2b-Sandbox-Id": own["sandboxID"]}
    for verb, path, body in INSIDE:
        for credential, status in (
            ({"X-Access-Token": sibling["envdAccessToken"]}, 403),
            ({"E2B-Traffic-Access-Token": sibling["trafficAccessToken"]}, 401),
            ({"X-Access-Token": own["trafficAccessToken"]}, 401),
            ({}, 401),
        ):
            assert status_of(send(stack, verb, path, body, named | credential)) == status, path
        if not path.startswith("/contexts"):
            traffic = {"E2B-Traffic-Access-Token": own["trafficAccessToken"]}
            assert status_of(send(stack, verb, path, body, named | traffic)) == 401, path
    for verb, path, body in [*CONTROL, ("GET", "/v2/sandboxes", None), ("POST", "/sandboxes", {})]:
        filled = path.format(id=own["sandboxID"], snapshot="any")
        answer = send(stack, verb, filled, body, {"X-API-Key": own["envdAccessToken"]})
        assert answer.status_code == 403, path
    for path, status in (("intruder", 404), (".bashrc", 200)):
        assert send(stack, "GET", f"/files?path={path}", None, inside(own)).status_code == status


def test_a_token_keeps_to_its_scopes(stack, owner, pair):
    sandbox_id = pair[0]["sandboxID"]
    with stack.rest() as rest:
        issued = rest.post(
            f"/v1/sandboxes/{sandbox_id}/tokens",
            json={"scopes": ["info"]},
            headers={"Authorization": f"Bearer {owner.key['api_key']}"},
        )
    headers = {"E2b-Sandbox-Id": sandbox_id, "X-Access-Token": issued.json()["token"]}
    for verb, path, body in INSIDE:
        status = status_of(send(stack, verb, path, body, headers))
        assert status == (204 if path == "/health" else 403), path


def test_a_private_host_needs_its_own_traffic_token(stack, pair):
    own, sibling = pair
    for sandbox in pair:
        assert visit(stack, sandbox["sandboxID"]) == "unauthorized"
    for holder, error in ((sibling, "unauthorized"), (own, "not_listening")):
        token = {"E2B-Traffic-Access-Token": holder["trafficAccessToken"]}
        assert visit(stack, own["sandboxID"], **token) == error


def test_a_sandbox_token_opens_no_host(stack, owner, pair):
    sandbox_id = pair[0]["sandboxID"]
    token = owner.post(f"/v1/sandboxes/{sandbox_id}/tokens", {"scopes": ["preview"]})["token"]
    for bearer, error in ((token, "unauthorized"), (owner.key["api_key"], "not_listening")):
        assert visit(stack, sandbox_id, Authorization=f"Bearer {bearer}") == error


def test_a_rotation_ends_traffic_tokens_after_its_grace(stack):
    tenant = Tenant(stack)
    old = tenant.create(network={"allowPublicTraffic": False})
    sandbox_id = old["sandboxID"]

    def answers_to(holder):
        token = {"E2B-Traffic-Access-Token": holder["trafficAccessToken"]}
        contexts = send(stack, "GET", "/contexts", None, {"E2b-Sandbox-Id": sandbox_id, **token})
        return visit(stack, sandbox_id, **token), contexts.status_code

    tenant.post("/v1/signing-keys/rotate", {"grace": 3000})
    assert answers_to(old) == ("not_listening", 200)
    tenant.post("/v1/signing-keys/rotate", {})
    assert answers_to(old) == ("unauthorized", 401)
    new = tenant.call("POST", f"/sandboxes/{sandbox_id}/connect", {}).json()
    assert answers_to(new) == ("not_listening", 200)
    tenant.call("DELETE", f"/sandboxes/{sandbox_id}")


def test_hosts_can_be_closed_and_a_restore_follows_its_source(stack, owner):
    def visit_restored(snapshot_id, **options):
        restored = owner.create(templateID=snapshot_id, **options)["sandboxID"]
        error = visit(stack, restored)
        owner.call("DELETE", f"/sandboxes/{restored}").raise_for_status()
        return error

    def snapshot_of(sandbox_id):
        return owner.call("POST", f"/sandboxes/{sandbox_id}/snapshots", {}).json()["snapshotID"]

    source = owner.create(allow_internet_access=False, timeout=3000)["sandboxID"]
    path, snapshot_id = f"/sandboxes/{source}", snapshot_of(source)
    assert visit(stack, source) == visit_restored(snapshot_id) == "not_listening"
    assert owner.every_port(source) == "public"

    for is_public, status in ((False, 204), (True, 501)):
        answer = owner.call("PUT", f"{path}/network", {"allowPublicTraffic": is_public})
        assert answer.status_code == status
    assert owner.call("GET", path).json()["allowInternetAccess"] is False
    assert visit(stack, source) == visit_restored(snapshot_id) == "unauthorized"
    assert owner.every_port(source) == "private"
    assert visit_restored(snapshot_id, network={"allowPublicTraffic": True}) == "not_listening"
    owner.call("DELETE", path)

    client = Ramet(stack.url, api_key=owner.key["api_key"])
    with client, client.sandbox(template="python") as native:
        assert owner.every_port(native.sandbox_id) == "closed"
        assert visit_restored(snapshot_of(native.sandbox_id)) == "unauthorized"


def test_joining_a_native_sandbox_neither_publishes_nor_times_it(stack, variables):
    key = {"X-API-Key": variables["E2B_API_KEY"]}
    with stack.client() as client, client.sandbox(template="python") as native:
        assert visit(stack, native.sandbox_id) == "not_found"
        path = f"/sandboxes/{native.sandbox_id}"
        joined = send(stack, "POST", f"{path}/connect", {"timeout": 1}, key).json()
        assert visit(stack, native.sandbox_id) == "unauthorized"
        assert send(stack, "GET", path, None, key).json()["endAt"].startswith("9999")
        written = send(stack, "POST", "/files?path=a/note", "hello", inside(joined)).json()
        assert written[0]["path"] == "/workspace/a/note"
        assert native.exec("stat -c %U a/note; cat a/note").stdout == 'root\n"hello"'


def test_quotas_rate_limits_and_revocation(stack):
    tenant = Tenant(stack)
    tenant.administer("PUT", f"{tenant.path}/quota", {"sandboxes": 0})
    refused = tenant.call("POST", "/sandboxes", {"templateID": "base"})
    assert (refused.status_code, refused.headers["Should-Retry"]) == (429, "false")
    assert "quota of sandboxes" in refused.json()["message"]

    limit = {"requests_per_second": 0.001, "burst": 1}
    tenant.administer("PATCH", tenant.path, limit)
    assert tenant.call("GET", "/v2/sandboxes").status_code == 200
    limited = tenant.call("GET", "/v2/sandboxes")
    assert (limited.status_code, limited.json()["code"]) == (429, 429)
    assert int(limited.headers["Retry-After"]) > 0

    tenant.administer("DELETE", f"{tenant.path}/keys/{tenant.key['key_id']}")
    revoked = tenant.call("GET", "/v2/sandboxes")
    assert revoked.json() == {"code": 401, "message": "The API key has been revoked."}


def test_mutations_are_audited_and_a_create_can_be_repeated(stack):
    tenant, key = Tenant(stack), {"Idempotency-Key": "once"}
    body = {"templateID": "base"}
    sandbox, again = (tenant.call("POST", "/v2/sandboxes", body, **key).json() for _ in range(2))
    assert sandbox == again
    sandbox_id = sandbox["sandboxID"]
    send(stack, "POST", "/files?path=note", "private", inside(sandbox))
    send(stack, "GET", "/files?path=note", None, inside(sandbox))
    tenant.call("DELETE", f"/sandboxes/{sandbox_id}")

    def events():
        found = [each for each in tenant.audit() if each["actor_kind"] != "operator"]
        return found if "destroySandbox" in str(found) else None

    assert [
        (each["action"], each["actor_kind"], each["target"] or each["created_ids"][0])
        for each in wait_until(events, "the audit log")
    ] == [
        ("createSandbox", "api_key", sandbox_id),
        ("createSandbox", "api_key", sandbox_id),
        ("writeFile", "sandbox_token", sandbox_id),
        ("destroySandbox", "api_key", sandbox_id),
    ]


@pytest.mark.parametrize(
    ("verb", "path", "body", "status", "words"),
    [
        ("POST", "/sandboxes", {}, 400, "templateID"),
        ("POST", "/sandboxes", {"templateID": "nothing"}, 400, "'nothing' is unknown"),
        ("POST", "/sandboxes", {"templateID": "base", "timeout": -1}, 400, "timeout"),
        ("POST", "/sandboxes", {"templateID": "base", "colour": 1}, 400, "colour: unknown field"),
        ("POST", "/sandboxes", {"templateID": "base", "mcp": {"a": {}}}, 501, "MCP"),
        ("GET", "/v2/sandboxes?state=lost", None, 400, "state"),
        ("GET", "/v2/sandboxes?limit=many", None, 400, "limit"),
        ("GET", "/v2/sandboxes?metadata=a", None, 400, "metadata"),
        ("GET", "/v2/sandboxes?startedAfter=then", None, 400, "startedAfter"),
        ("GET", "/v2/sandboxes?nextToken=x", None, 400, "earlier page"),
        ("GET", "/v2/sandboxes?owner=me", None, 501, "the filter 'owner'"),
        ("GET", "/volumes", None, 501, "GET /volumes"),
    ],
)
def test_bad_input_is_refused_in_the_clients_form(owner, verb, path, body, status, words):
    answer = owner.call(verb, path, body)
    assert answer.status_code == answer.json()["code"] == status
    assert words in answer.json()["message"]


def test_a_form_that_is_cut_short_writes_nothing(stack, pair):
    headers = {**inside(pair[0]), "Content-Type": "multipart/form-data; boundary=b"}
    part = b'--b\r\nContent-Disposition: form-data; name="file"; filename="half"\r\n\r\ntext'
    assert HTTP.post(f"{stack.url}/e2b/files", content=part, headers=headers).status_code == 400
    assert send(stack, "GET", "/files?path=half", None, inside(pair[0])).status_code == 404


def test_another_api_process_keeps_timeouts_and_watchers(stack, owner, pair):
    kept, timed = pair

    def files(method, body):
        return send(stack, "POST", f"/filesystem.Filesystem/{method}", body, inside(kept)).json()

    watcher = files("CreateWatcher", {"path": "/tmp"})

    def next_creation(name):
        files("MakeDir", {"path": f"/tmp/{name}"})
        return wait_until(
            lambda: [
                event["name"]
                for event in files("GetWatcherEvents", watcher)["events"]
                if event["type"] == "EVENT_TYPE_CREATE"
            ],
            "an event",
        )

    assert next_creation("before") == ["before"]
    path = f"/sandboxes/{timed['sandboxID']}"
    owner.call("POST", f"{path}/timeout", {"timeout": 3}).raise_for_status()
    stack.wait_for_restart("api", stack.kill("api"))
    assert next_creation("after") == ["after"]
    wait_until(lambda: owner.call("GET", path).status_code == 404, "the timeout")
