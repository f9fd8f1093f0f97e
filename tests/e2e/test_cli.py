"""The `ramet` command against a real server."""

import json
import os
import signal
import subprocess

import pytest

from guest import MIB, sh
from stack import wait_until
from terminal import INTERRUPTIBLE, Cli

PATCH = "--- a/answer\n+++ b/answer\n@@ -1 +1 @@\n-0\n+{}\n"


@pytest.fixture
def ramet(stack):
    return Cli(stack)


def test_a_sandbox_from_create_to_rm(ramet, client, tmp_path):
    (tmp_path / "env").write_bytes("\ufeff# mine\r\nA='é b'\r\nB=file\r\n".encode())
    label = "note=[red]\x1b[2J"
    work = ramet(
        "create", "--name", "work", "--env-file", tmp_path / "env", "-eB=flag", "-l", label
    )
    assert ramet("exec", "work", "--", "printenv", "A", "B") == "é b\nflag"
    first, second = ramet("fork", "work", "-n", 2).split()
    saved = ramet("snapshot", first, "--name", "saved")
    restored = json.loads(ramet("restore", saved, "--json"))[0]["sandbox_id"]
    ramet("rollback", "work", saved)
    ramet("pause", second)
    ramet("rm", first)

    assert sorted(ramet("tree").replace("├", "└").replace("│", " ").splitlines()) == sorted(
        [
            f"{work} work (running)",
            f"└── {first} (destroyed)",
            f"    └── {saved} saved (snapshot)",
            f"        └── {restored} (running)",
            f"└── {second} (paused)",
        ]
    )
    heading, row = ramet("ls", "--state", "paused").splitlines()
    assert (heading.split()[0], row.split()[:3]) == ("ID", [second, "-", "paused"])
    assert row.endswith(r"note=[red]\x1b[2J")
    assert saved in ramet("snapshots", "ls")
    assert "python" in ramet("template", "ls")
    assert json.loads(ramet("usage", "--json"))["total"]["vcpu_seconds"] > 0
    assert ramet("expose", "work", 8000) == client.get("work").previews()[0].url

    ramet("resume", second)
    ramet("snapshots", "rm", saved)
    partly = ramet.run("rm", "missing", "work", second, "--json")
    assert (partly.returncode, json.loads(partly.stderr)["error"]["code"]) == (
        125,
        "sandbox_not_found",
    )
    assert [each["sandbox_id"] for each in json.loads(ramet("ls", "--json"))] == [restored]


def test_exec_passes_bytes_arguments_and_the_exit_code(ramet, sandbox):
    name, data = sandbox.sandbox_id, os.urandom(2 * MIB)
    ended = ramet.run("exec", "-i", name, "--", "sh", "-c", "cat; echo no >&2; exit 7", input=data)
    assert (ended.returncode, ended.stderr, ended.stdout == data) == (7, b"no\n", True)
    assert (
        ramet("exec", name, "--", "printf", "%s|", "$(id)", "--json", "a b") == "$(id)|--json|a b|"
    )
    assert (
        ramet("exec", name, "-ie", "A=e", "sh", "-c", 'echo "$A" "$@"', "-", "-d", "-i")
        == "e -d -i"
    )
    late = ramet.run("exec", name, "--timeout", 0.1, "--json", "sleep", 999)
    assert (late.returncode, json.loads(late.stdout)["timed_out"]) == (124, True)

    script = "trap 'echo stopped; exit 3' INT; echo ready; while :; do sleep 1; done"
    command = [*INTERRUPTIBLE, "exec", name, "--", "sh", "-c", script]
    with subprocess.Popen(command, env=ramet.environment, stdout=subprocess.PIPE) as running:
        try:
            assert running.stdout.readline() == b"ready\n"
            running.send_signal(signal.SIGINT)
            assert (running.stdout.read(), running.wait()) == (b"stopped\n", 3)
        finally:
            running.kill()


def test_a_detached_command_has_logs_and_can_be_killed(ramet, sandbox):
    name = sandbox.sandbox_id
    process = ramet("exec", "-d", name, "--", "sh", "-c", "echo up; sleep 9999")
    wait_until(lambda: ramet("logs", name) == "up", "its output")
    assert ramet("ps", name).splitlines()[1].endswith("sh -c 'echo up; sleep 9999'")
    ramet("kill", name, process, "-s", "term")
    flood = sandbox.spawn(f"head -c {17 * MIB} /dev/zero")
    wait_until(lambda: flood.info().exit_code == 0, "its end")
    cut = ramet.run("logs", name, flood.process_id)
    assert (cut.returncode, b"dropped" in cut.stderr) == (125, True)
    assert ramet("logs", name, process, "--follow", "--offset", 1) == "p"


def test_cp_goes_into_folders_as_cp_does(ramet, sandbox, tmp_path):
    name = sandbox.sandbox_id
    (tmp_path / "app").mkdir()
    for file in ("a:b", "skipped"):
        (tmp_path / "app" / file).write_text("text")
    ramet("cp", tmp_path / "app", f"{name}:", "--exclude", "skip*")
    ramet("cp", f"{tmp_path}/app/.", f"{name}:app/content")
    ramet("cp", tmp_path / "app" / "a:b", f"{name}:renamed")
    found = sh(sandbox, "find . -type f | sort").split()
    assert found == ["./app/a:b", "./app/content/a:b", "./app/content/skipped", "./renamed"]

    ramet("cp", f"{name}:app/content", tmp_path)
    assert (tmp_path / "content" / "skipped").read_text() == "text"
    assert ramet.run("cp", tmp_path, tmp_path).returncode == 2


def test_best_of_a_folder_of_patches_shows_a_live_table(ramet, client, sandbox, tmp_path):
    sandbox.write_file("answer", "0\n")
    (tmp_path / "good.patch").write_text(PATCH.format(5))
    (tmp_path / "best.diff").write_bytes(PATCH.format(9).replace("\n", "\r\n").encode("utf-16"))
    (tmp_path / "wrong.patch").write_text(PATCH.format(1))
    options = ["--judge", "test $(cat answer) -gt 2", "--score", "cat answer"]

    with ramet.on_terminal("best-of", sandbox.sandbox_id, tmp_path, *options) as terminal:
        terminal.expect("pending")
        assert "RANK" in terminal.expect("best wins.")
        assert terminal.process.wait() == 0
    winner = client.evaluations()[0].result().winner
    assert client.get(winner.sandbox_id).read_file("answer") == b"9\n"


def test_best_of_a_file_exits_with_1_if_none_passes(ramet, sandbox, tmp_path):
    plan = tmp_path / "plan.yaml"
    plan.write_text("judge: test $A = no\ncandidates:\n- {name: 1.10, env: {A: no}}\n- name: b\n")
    result = json.loads(ramet("best-of", sandbox.sandbox_id, plan, "--json"))
    assert [(it["name"], it["status"]) for it in result["candidates"]] == [
        ("1.10", "passed"),
        ("b", "failed"),
    ]
    assert ramet.run("best-of", sandbox.sandbox_id, plan, "--judge", "false").returncode == 1


def test_run_stops_at_a_failure_and_replays_under_its_id(ramet, client, tmp_path):
    plan = tmp_path / "steps.yaml"
    plan.write_text(
        "- cat /proc/sys/kernel/random/uuid | tee id\n- command: exit 4\n- touch never\n"
    )
    first, again = (ramet.run("run", plan, "--id", "mine") for _ in range(2))
    assert (first.returncode, again.returncode, again.stdout) == (4, 4, first.stdout)
    restored = client.restore(first.stderr.split()[-1].decode())
    assert ([it.name for it in restored.list_files()], restored.read_file("id")) == (
        ["id"],
        first.stdout,
    )


def test_the_operator_makes_and_revokes_a_key(ramet):
    ramet("tenant", "create", "from-cli")
    assert "from-cli" in ramet("tenant", "ls")
    theirs = ramet.environment | {"RAMET_API_KEY": ramet("key", "create", "from-cli", "ci")}
    assert ramet.run("ls", "--json", env=theirs).stdout == b"[]\n"
    ramet(
        "key",
        "revoke",
        "from-cli",
        json.loads(ramet("key", "ls", "from-cli", "--json"))[0]["key_id"],
    )
    assert b"revoked" in ramet.run("ls", env=theirs).stderr


def test_bash_completes_a_sandboxs_name(ramet, client):
    client.sandbox(name="completed")
    script = 'eval "$(ramet completion bash)"; COMP_WORDS=(ramet exec comp) COMP_CWORD=2'
    script += '; _ramet_completion ramet; echo "${COMPREPLY[@]}"'
    assert subprocess.check_output(["bash", "-c", script], env=ramet.environment) == b"completed\n"
