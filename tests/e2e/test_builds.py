"""Templates from Dockerfiles, images and snapshots."""

import gzip
import json
import re
import socket
import struct
import tarfile
from uuid import uuid4

import pytest

import images
from durable import ROOT, run_python, temporal_workflow
from guest import sh
from images import LOGIN, REGISTRY, SILENT_PORT, Image, entry, tar
from ramet import (
    BuildFailed,
    Candidate,
    Conflict,
    Egress,
    InvalidRequest,
    NotFound,
    RametError,
    Secret,
)
from stack import wait_until
from terminal import Cli
from traces import contents_of, found_in

AUTH = {REGISTRY: LOGIN}
# Version 2 of security.capability, which permits CAP_NET_RAW.
CAPABILITY = struct.pack("<5I", 0x2000001, 1 << 13, 0, 0, 0).decode()

STAGES = """\ufeff# syntax=docker/dockerfile:1
ARG TAG=missing
from {registry}/team/musl:${{TAG}} as maker
ARG WORD="it's"
run\tmkdir -p /out/deep && echo "$WORD $(id -u)" >/out/deep/made \\
    # A comment in the middle.
    && chown 7:8 /out/deep/made && cat /proc/sys/kernel/random/uuid >/out/once && (sleep 9999 &)

FROM unused.test/never-pulled AS unused

FROM {registry}/team/musl:$TAG
RUN <<EOF
echo app:x:1000:1000::/home/app:/bin/sh >/etc/passwd
echo staff:x:50: >/etc/group
EOF
ENV GREETING="grüße, $FROM_IMAGE" PATH=/opt/bin:$PATH
USER app:staff
WORKDIR /srv/app
COPY --from=maker /out/ ./
COPY --chown=app --chmod=600 *.txt texts/
ADD bundle.tgz unpacked
COPY <<EOF note
$GREETING "kept"
EOF
COPY src src
CMD ["never-run"]
"""


@pytest.fixture(scope="module")
def image(stack, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("registry")
    lower = images.busybox() | images.musl(scratch)
    lower |= {"gone": b"", "opaque/old": b"", "opaque/sub/old": b"", "was-folder/file": b""}
    attributes = {"SCHILY.xattr.security.capability": CAPABILITY}
    upper = {
        "opaque/sub/new": b"",
        "opaque/.wh..wh..opq": b"",
        ".wh.gone": b"",
        "was-folder": "opaque",
        "/owned": entry(data=b"x", uid=5, gid=6, mode=0o4711, mtime=1234567890),
        "linked": entry(tarfile.LNKTYPE, linkname="owned"),
        "capable": entry(data=lower["bin/busybox"], pax_headers=attributes),
        "etc/resolv.conf": b"nameserver of-the-image\n",
        "proc/.wh..wh..opq": b"",
    }
    made = Image([tar(lower), tar(upper)], Env=["FROM_IMAGE=wörld"], WorkingDir="/")
    with images.running_registry(scratch):
        made.name = made.push("team/musl", "1")
        yield made


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / "Dockerfile"


def build(client, name, *source, **options):
    """Returns the numbers of the lines whose step was not in the cache."""
    log = []
    client.build_template(name, *source, on_log=log.append, **options)
    return re.findall(r"(?m)^\[line (\d+)\] (?:RUN|COPY|ADD|WORKDIR).*\n(?!\(cached)", "".join(log))


def test_stages_on_a_musl_image_from_a_registry(client, stack, image, tmp_path):
    dockerfile = write(
        tmp_path,
        {
            "Dockerfile": STAGES.format(registry=REGISTRY).replace("\n", "\r\n"),
            ".dockerignore": "**/*.log\r\n!src/kept.log\r\n",
            "a b $(x).txt": "one",
            "bundle.tgz": gzip.compress(tar({"inner/file": b"packed"})),
            **dict.fromkeys(["src/é.py", "src/kept.log", "src/left.log"], "1"),
        },
    )
    options = {"registry_auth": AUTH, "build_args": {"TAG": "1"}}
    assert " ".join(build(client, "app", dockerfile, **options)) == "12 18 5 19 20 21 22 25"

    sandbox = client.sandbox("app", env={"OWN": "mine"})
    sandbox.write_file("new/file", "")
    sandbox.upload(tmp_path / "src", "sent")
    listing = "find . -type f | sort | while read f; do stat -c '%n %u:%g %a' \"$f\"; done"
    assert sh(sandbox, f"rm sent/*.log && {listing}").splitlines() == [
        "./deep/made 7:8 644",
        "./new/file 1000:50 644",
        "./note 0:0 644",
        "./once 0:0 644",
        "./sent/é.py 1000:50 644",
        "./src/kept.log 0:0 644",
        "./src/é.py 0:0 644",
        "./texts/a b $(x).txt 1000:1000 600",
        "./unpacked/inner/file 0:0 755",
    ]
    assert sh(sandbox, "cat deep/made note") == 'it\'s 0\ngrüße, wörld "kept"'
    assert sh(sandbox, "id -un", user="user") == "user"
    assert sh(sandbox, "grep CapEff /proc/self/status").split()[1] == "0" * 16

    fork, woken, booted = sandbox.fork(), sandbox.fork(), sandbox.fork()
    for each, disk_only in ((woken, False), (booted, True)):
        sh(each, "sync")
        each.pause()
        each.resume(disk_only=disk_only)
    for each in (sandbox, fork, woken, booted):
        said = sh(each, 'greet; pwd; id -u; id -g; echo "$OWN$WORD"')
        assert said.splitlines() == ["grüße, wörld", "/srv/app", "1000", "50", "mine"]
        assert (each.info().template, each.read_file("src/é.py")) == ("app", b"1")

    (tmp_path / "src/left.log").write_text("ignored")
    (tmp_path / "a b $(x).txt").touch()
    assert build(client, "app", dockerfile, **options) == []
    (tmp_path / "src/é.py").write_text("2")
    assert build(client, "app", dockerfile, **options) == ["25"]
    newer = client.sandbox("app")
    assert (newer.read_file("src/é.py"), newer.read_file("once")) == (b"2", fork.read_file("once"))

    assert build(client, "maker", dockerfile, target="maker", no_cache=True, **options) == ["5"]
    maker = client.sandbox("maker")
    assert maker.read_file("/out/once") != fork.read_file("once")
    assert "9999" not in sh(maker, "ps")
    stored = [path for path in stack.home.rglob("*") if path.is_file() and ".db" in path.name]
    assert found_in(contents_of(stored), ["never-pulled", LOGIN[1]]) == {"never-pulled"}


def test_an_image_from_a_registry_or_an_archive(client, image, tmp_path):
    write(
        tmp_path, {"oci.tar": image.oci_layout(), "docker.tgz": gzip.compress(image.docker_save())}
    )
    for source in (image.name, tmp_path / "oci.tar", str(tmp_path / "docker.tgz")):
        client.build_template("plain", image=source, registry_auth=AUTH)
        with client.sandbox("plain") as sandbox:
            assert sh(sandbox, "pwd; echo $FROM_IMAGE; find /opaque /gone* /usr -type f || :") == (
                "/workspace\nwörld\n/opaque/sub/new"
            )
            described = sh(sandbox, "readlink /was-folder; stat -c '%u:%g %a %h %Y' /owned")
            assert described == "opaque\n5:6 4711 2 1234567890"
            capable = sh(sandbox, "cp -l /capable /tmp/cat") + sh(
                sandbox, "/tmp/cat /proc/self/status | grep CapEff; touch mine", user="user"
            )
            assert int(capable.split()[1], 16) == 1 << 13
            assert sandbox.read_file("/etc/resolv.conf") == b"nameserver 192.0.0.1\n"

    for name, auth, cause in [
        (image.name, None, "needs registry_auth"),
        (image.name, {REGISTRY: ("builder", "wrong")}, "refuses the credential"),
        (f"{image.name}.0", AUTH, "no such image"),
        (image.name.replace("127.0.0.1", "localhost"), None, "no public address"),
    ]:
        with pytest.raises(BuildFailed, match=cause):
            client.build_template("plain", image=name, registry_auth=auth)
    assert sh(client.sandbox("plain"), "echo still") == "still"

    write(tmp_path, {"tools.tar": tar(images.crun()), "root.tar": tar(images.busybox())})
    text = f"FROM {image.name}\nADD tools.tar /\nADD root.tar /image\n"
    client.build_template("host", write(tmp_path, {"Dockerfile": text}), registry_auth=AUTH)
    assert_runs_a_container(client.sandbox("host"))


def assert_runs_a_container(sandbox):
    layers = "lowerdir=/image,upperdir=upper,workdir=work"
    sh(sandbox, f"mkdir rootfs upper work && mount -t overlay -o {layers} none rootfs && crun spec")
    spec = json.loads(sandbox.read_file("config.json"))
    script = "echo $$ $(hostname) $(cat /sys/fs/cgroup/pids.max); touch /made"
    spec["process"] |= {"terminal": False, "args": ["sh", "-c", script]}
    spec["root"]["readonly"] = False
    spec["linux"]["resources"]["pids"] = {"limit": 77}
    sandbox.write_file("config.json", json.dumps(spec))
    assert sh(sandbox, "crun run one && ls upper/made") == "1 crun 77\nupper/made"


def test_habits_of_real_dockerfiles(client, image, tmp_path):
    text = f"""\
FROM {image.name} AS old
ARG FROM_IMAGE=argument
RUN echo $FROM_IMAGE $http_proxy >/said && ln -s said /link && echo old >/target
RUN ln -s target /pointer && mkdir -p /etc/ssl/certs
COPY <<EOF /etc/ssl/certs/ca-certificates.crt
public roots
EOF
RUN grep -q 'public roots' $SSL_CERT_FILE
FROM scratch
COPY --from=old / /
COPY --chown=root:root Dockerfile /pointer
USER 1001
RUN --mount=type=cache,target=/cache,uid=1001 id -g >/cache/group
"""
    options = {"build_args": {"http_proxy": "proxy"}, "registry_auth": AUTH}
    options["secrets"] = {"KEY": Secret("a test value", hosts=["one.test"])}
    client.build_template("flat", write(tmp_path, {"Dockerfile": text}), **options)
    said = sh(
        client.sandbox("flat"), "cat /link /cache/group; id -g; stat -c %h /owned; wc -l </target"
    )
    assert said.splitlines() == ["argument proxy", "0", "0", "2", "13"]


def test_cancelling_lets_go_of_a_registry_that_never_answers(client):
    with socket.create_server(("127.0.0.1", SILENT_PORT)) as silent:
        started = client.start_template_build("never", image=f"127.0.0.1:{SILENT_PORT}/image")
        connection, _ = silent.accept()
        with connection:
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n")
            started.cancel()

            def is_let_go():
                try:
                    return not connection.send(b" ")
                except ConnectionError:
                    return True

            wait_until(is_let_go, "api to hang up")


def test_a_start_command_is_captured_running(client, tmp_path, internet):
    secret = Secret(f"sk-{uuid4().hex}", hosts=["one.test"])
    fetch = 'curl -sS -H "X-Key: $KEY" https://one.test/echo && ! curl -sS https://two.test/'
    dockerfile = write(tmp_path, {"Dockerfile": f"FROM ramet:base\nUSER user\nRUN {fetch}\n"})
    template = client.build_template(
        "served",
        dockerfile,
        start="mkfifo in out; echo $$ >pid; while read word <in; do echo $word $$ >out; done",
        ready="test -s pid",
        egress=Egress(allow=[]),
        secrets={"KEY": secret},
    )
    assert internet.one.requests[0].headers["X-Key"] == secret.value
    assert (template.built_in, template.memory_mib) == (False, 512)

    sandbox = client.sandbox("served", idle_timeout=1, auto_resume=True)
    assert sh(sandbox, "echo hi$KEY >in; cat out") == f"hi {sh(sandbox, 'cat pid')}"
    info = sandbox.info()
    assert (info.egress, info.secrets, info.labels) == (Egress.OPEN, {}, {})
    wait_until(lambda: sandbox.info().state == "paused", "the start command to let it idle")
    with pytest.raises(InvalidRequest, match="memory_mib: template 'served' was made with 512"):
        client.sandbox("served", memory_mib=1024)

    client.build_template(
        "child", write(tmp_path, {"Dockerfile": "FROM ramet:served\nRUN id -un >who"})
    )
    assert sh(client.sandbox("child"), "cat who; pgrep -fc 'mk[f]ifo' || :") == "user\n0"


def test_the_interpreter_and_best_of_work_as_the_templates_user(client, tmp_path):
    text = "FROM ramet:python\nUSER user\nWORKDIR /srv/app\nRUN git init -q"
    client.build_template("own", write(tmp_path, {"Dockerfile": text}))
    sandbox = client.sandbox("own")
    assert sandbox.run_code("import os; os.getuid(), os.getcwd()").text == "(1000, '/srv/app')"
    candidate = Candidate("one", files={"new/file": "a\n"}, command="echo b >>new/file")
    assert client.best_of(sandbox, [candidate]).result().winner.diff.endswith("+a\n+b\n")


def test_a_failed_build_says_where_and_why(client, tmp_path):
    for lines, options, cause in [
        ("RUN echo é; exit 3", {}, r"line 2: the command exited with 3\. Its output ends:\né$"),
        ("COPY absent /", {}, "line 2: 'absent' is not in the context"),
        ("USER nobody-here\nRUN true", {}, "line 3: cannot run as"),
        ("", {"start": "echo no; exit 4", "ready": "false"}, "start command exited with 4.*\nno"),
        ("", {"ready": "false", "ready_timeout": 1}, "did not succeed in 1.0 s"),
        ("RUN sleep 9999", {"timeout": 2}, "did not end in 2.0 s"),
    ]:
        dockerfile = write(tmp_path, {"Dockerfile": f"FROM ramet:base\n{lines}"})
        with pytest.raises(BuildFailed, match=cause):
            client.build_template("broken", dockerfile, **options)
        assert client.list() == []
    with pytest.raises(InvalidRequest, match="line 3: 'onbuild' is not a supported"):
        client.build_template("broken", write(tmp_path, {"Dockerfile": "FROM x\n\nonbuild RUN x"}))
    assert all(template.built_in for template in client.templates())


@pytest.mark.parametrize("how", ["cancel", "terminate"])
def test_a_build_started_by_its_workflow_can_be_ended(client, stack, how):
    request = {"name": "never", "dockerfile": "FROM ramet:base\nRUN echo begun; sleep 9999"}
    workflow = ["--workflow-id", str(uuid4())]
    command = ["start", "--type", "ramet.BuildTemplate", "--task-queue", "ramet", *workflow]
    temporal_workflow(stack, *command, "--input", json.dumps(request)).check_returncode()
    [info] = wait_until(
        lambda: [it for it in client.template_builds() if it.state == "running"], "the build"
    )
    started = client.template_build(info.build_id)
    assert "begun\n" in started.logs()

    temporal_workflow(stack, how, *workflow).check_returncode()
    with pytest.raises(RametError, match=r"was cancelled|workflow was ended") as ended:
        started.result()
    assert (isinstance(ended.value, Conflict), client.list()) == (how == "cancel", [])


def test_a_snapshot_as_a_template_outlives_it(client):
    source = client.sandbox(env={"A": "kept"}, egress=Egress(allow=[]))
    source.write_file("/dev/shm/memory", "saved")
    snapshot = source.snapshot()
    assert snapshot.as_template("mine") in client.templates()
    source.destroy()
    client.delete_snapshot(snapshot)

    sandbox, run = client.sandbox("mine"), client.start_run(template="mine")
    client.delete_template("mine")
    assert sh(sandbox.fork(), "echo $A; cat /dev/shm/memory") == "kept\nsaved"
    assert run.step("read", "cat /dev/shm/memory").stdout == "saved"
    assert sandbox.info().egress == Egress(allow=[])
    with pytest.raises(NotFound, match="no template 'mine'"):
        client.delete_template("mine")
    with pytest.raises(InvalidRequest, match="built-in"):
        sandbox.snapshot().as_template("base")


def test_the_command_line_builds(stack, client, tmp_path):
    ramet = Cli(stack)
    write(
        tmp_path, {"Dockerfile": "FROM ramet:base\nARG A\nRUN printf 'said \\033[2J%s' $A | tee a"}
    )
    ended = ramet.run("template", "build", "cli", tmp_path, "--build-arg", "A=1", "--offline")
    assert (ended.returncode, ended.stdout) == (0, b"cli\n")
    assert b"\nsaid 1\n" in ended.stderr
    build_id = json.loads(ramet("template", "builds", "--json"))[-1]["build_id"]
    assert ramet("template", "logs", build_id) == ended.stderr.decode().strip()
    assert client.sandbox("cli").read_file("a") == b"said \x1b[2J1"
    ramet("template", "rm", "cli")
    assert "cli" not in ramet("template", "ls")


def test_the_example_of_a_ci_job(stack, client):
    printed = run_python(stack, ROOT / "examples" / "ci_job.py")
    verdicts = re.findall(r"(?m)^(\S+) +(pass|FAIL) ", printed)
    assert verdicts == [("lower-middle", "FAIL"), ("mean-if-even", "pass")]
    assert client.list() == []
