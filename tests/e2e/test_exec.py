"""Running commands."""

import os

import pytest

from guest import MIB, sh
from ramet import CommandFailed, Conflict, InvalidRequest
from stack import wait_until


def has_process(sandbox, pid):
    """True for a zombie too."""
    return sandbox.exec(["test", "-e", f"/proc/{pid}"]).exit_code == 0


@pytest.mark.lab
def test_list_has_no_shell_and_string_has(sandbox):
    words = ["a b", "$HOME", "*", "", "é;'\""]
    assert sandbox.exec(["printf", "%s\\n", *words]).stdout.splitlines() == words
    result = sandbox.exec("echo $((6 * 7)) | cat; echo problem >&2")
    assert (result.stdout, result.stderr, result.exit_code) == ("42\n", "problem\n", 0)
    assert (result.timed_out, result.out_of_memory, result.truncated) == (False, False, False)
    assert result.duration > 0


def test_env_is_laid_over_the_sandboxs_for_one_command(client):
    sandbox = client.sandbox(env={"A": "kept", "B": "old"})
    assert sh(sandbox, 'echo "$A $B"', env={"B": "new\n$A=é"}) == "kept new\n$A=é"
    assert sh(sandbox, 'echo "$B"') == "old"


def test_cwd(sandbox):
    assert sh(sandbox, "mkdir 'a b' && pwd") == "/workspace"
    assert sh(sandbox, "pwd", cwd="a b") == "/workspace/a b"
    assert sh(sandbox, "pwd", cwd="/etc") == "/etc"
    with pytest.raises(InvalidRequest, match="/no/such"):
        sandbox.exec("pwd", cwd="/no/such")


def test_user(sandbox):
    assert sh(sandbox, "id -un") == "root"
    assert sh(sandbox, "id -un", user="nobody") == sh(sandbox, "id -un", user="65534") == "nobody"
    assert "Permission denied" in sandbox.exec("cat /etc/shadow", user="nobody").stderr
    with pytest.raises(InvalidRequest, match="stranger"):
        sandbox.exec("id", user="stranger")


def test_stdin_is_closed_after_what_was_given(sandbox):
    assert sh(sandbox, "wc -c") == "0"
    assert sh(sandbox, "cat", stdin="héllo") == "héllo"
    assert sandbox.exec("true", stdin=bytes(MIB)).exit_code == 0


@pytest.mark.lab
def test_binary_input_and_output(sandbox):
    data = os.urandom(MIB)
    result = sandbox.exec("cat; printf '\\377\\0' >&2", stdin=data)
    assert result.stdout_bytes == data
    assert (result.stderr_bytes, result.stderr) == (b"\xff\0", "\ufffd\0")


def test_exit_codes(sandbox):
    expected = {"exit 3": 3, "exit 255": 255, "kill -TERM $$": 143, "kill -KILL $$": 137}
    for command, exit_code in expected.items():
        result = sandbox.exec(command)
        assert (result.exit_code, result.timed_out, result.out_of_memory) == (
            exit_code,
            False,
            False,
        )
    assert sandbox.exec(["/etc/passwd"]).exit_code == 126
    with pytest.raises(CommandFailed, match="no-such-program") as caught:
        sandbox.exec(["no-such-program"], check=True)
    assert caught.value.result.exit_code == 127


def test_timeout_kills_the_whole_tree_and_keeps_the_output(sandbox):
    tree = "trap '' TERM; sleep 600 & echo $!; (setsid sleep 600 & echo $!); echo $$; wait"
    result = sandbox.exec(tree, timeout=4)
    assert (result.exit_code, result.timed_out) == (124, True)
    pids = result.stdout.split()
    assert len(pids) == 3
    wait_until(lambda: not any(has_process(sandbox, pid) for pid in pids), "the tree to end")


def test_background_child_that_holds_the_pipes_neither_blocks_nor_dies(sandbox):
    pid = sh(sandbox, "sleep 6000 & echo $!")
    wait_until(lambda: sandbox.read_file(f"/proc/{pid}/comm") == b"sleep\n", "the child to start")
    assert "S (sleeping)" in sh(sandbox, f"sleep 0.5; cat /proc/{pid}/status")


def test_orphan_is_reaped(sandbox):
    pid = sh(sandbox, "sleep 600 >/dev/null 2>&1 & echo $!")
    assert has_process(sandbox, pid)
    sh(sandbox, f"kill {pid}")
    wait_until(lambda: not has_process(sandbox, pid), "the orphan to be reaped")


def test_long_output_keeps_its_head_and_tail(sandbox):
    whole = b"".join(b"%d\n" % number for number in range(1, 2_600_001))
    assert len(whole) > 18 * MIB
    waited = sandbox.exec("seq 2600000", idempotency_key=sandbox.sandbox_id)
    followed = sandbox.exec("seq 2600000", idempotency_key=sandbox.sandbox_id, on_output=id)
    for result in (waited, followed):
        kept = result.stdout_bytes
        assert (result.exit_code, result.truncated) == (0, True)
        assert len(kept) <= 16 * MIB
        # Compared apart from the assertion, which would spend minutes on a diff.
        ends_match = kept.startswith(whole[: 7 * MIB]), kept.endswith(whole[-7 * MIB :])
        assert ends_match == (True, True)


def test_out_of_memory_is_reported_and_the_next_command_works(sandbox):
    result = sandbox.exec(["tail", "/dev/zero"])
    assert (result.exit_code, result.out_of_memory) == (137, True)
    after = sandbox.exec("echo fine")
    assert (after.stdout, after.out_of_memory) == ("fine\n", False)


def test_on_output_sees_output_while_the_command_runs(sandbox):
    chunks = []

    def on_output(chunk):
        if not chunks:
            sh(sandbox, "echo >go")
        chunks.append(chunk)

    # It stops in the middle of a character, until the callback has had the first half.
    command = "mkfifo go; printf 'a\\342\\202'; read _ <go; printf '\\254'; printf b >&2; exit 4"
    result = sandbox.exec(command, on_output=on_output)
    assert (result.stdout, result.stderr, result.exit_code) == ("a€", "b", 4)
    assert (chunks[0].data, chunks[0].text) == (b"a\xe2\x82", "a")
    assert {(chunk.stream, chunk.text) for chunk in chunks[1:]} == {
        ("stdout", "€"),
        ("stderr", "b"),
    }
    assert [chunk.next_offset for chunk in chunks] == [3, 4, 5]


def test_repeated_key_does_not_run_again(sandbox):
    command = "echo run >>runs; od -N8 -An -tx1 /dev/urandom"
    first = sandbox.exec(command, idempotency_key="once")
    assert sandbox.exec(command, idempotency_key="once") == first
    assert sandbox.exec(command, idempotency_key="once", on_output=id) == first
    with pytest.raises(Conflict):
        sandbox.exec("echo other >>runs", idempotency_key="once")
    assert sandbox.read_file("runs") == b"run\n"
