"""Whole folders into and out of a sandbox, and the calls that look at them."""

import io
import os
import stat
import subprocess
import tracemalloc
from datetime import datetime, timezone
from pathlib import Path

import pytest

from guest import MIB, sh
from ramet import Conflict, FileNotFound, InvalidRequest, NotFound, SandboxFull, TimedOut
from stack import TIME_SCALE, wait_until

NAMES = [
    "plain",
    "with space",
    "-dash",
    "é漢字🙂",
    "line\nbreak",
    "$(id);'\"\\",
    "x" * 255,
    "\udcff",
]


def describe(root):
    """Each entry's type, mode, and content, target or nothing."""
    found = {}
    for path in [
        root,
        *(Path(top, name) for top, *names in os.walk(root) for name in names[0] + names[1]),
    ]:
        status = path.lstat()
        if path.is_symlink():
            found[path.relative_to(root)] = os.readlink(path)  # noqa: PTH115
        else:
            content = (path.read_bytes(), int(status.st_mtime)) if path.is_file() else None
            found[path.relative_to(root)] = stat.filemode(status.st_mode), content
    return found


@pytest.fixture
def tree(tmp_path):
    root = tmp_path / "tree"
    deep = root.joinpath(*["d" * 60] * 5)
    deep.mkdir(parents=True)
    for size, name in enumerate(NAMES):
        (root / name).write_bytes(os.urandom(size * 256))
    (deep / "large").write_bytes(os.urandom(3 * MIB + 1))
    (root / "empty").mkdir()
    (root / "plain").chmod(0o751)
    os.utime(root / "plain", (1e9, 1e9))
    deep.chmod(0o555)
    for name, target in (("up", "../.."), ("dangling", "a//b/"), ("long", "t/" * 200 + "x")):
        (root / name).symlink_to(target)
    return root


@pytest.mark.lab
def test_a_tree_comes_back_as_it_went(sandbox, tree, tmp_path):
    for _ in range(2):
        sandbox.upload(tree, "a/b")
        sandbox.download("/workspace/a/b", tmp_path / "back")
        assert describe(tmp_path / "back") == describe(tree)
    assert (
        sh(sandbox, "cd a/b; stat -c '%a %Y' plain; readlink dangling") == "751 1000000000\na//b/"
    )


def test_one_file_is_copied_with_its_mode(sandbox, tree, tmp_path):
    sandbox.upload(tree / "plain", "bin/tool")
    sandbox.download("bin/tool", tmp_path / "new" / "tool")
    assert describe(tmp_path / "new" / "tool") == describe(tree / "plain")
    with pytest.raises(InvalidRequest, match="directory"):
        sandbox.upload(tree / "plain", "bin")
    with pytest.raises(FileNotFound, match="missing"):
        sandbox.download("missing", tmp_path / "never")
    assert not (tmp_path / "never").exists()


def test_an_upload_is_laid_over_what_is_there_once_for_its_key(sandbox, tmp_path):
    for name in ("kept.py", ".git/config", "a/b.pyc", "docs/big.pdf", "big.pdf"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("new")
    sh(sandbox, "echo old >/tmp/other; echo old >/tmp/kept.py")

    def upload(remote="/tmp"):
        sandbox.upload(tmp_path, remote, [".git/", "*.pyc", "docs/*.pdf"], idempotency_key="key")

    upload()
    listing = sh(sandbox, "cd /tmp; stat -c %a .; grep -r '' . | sort")
    assert listing.split() == ["1777", "./big.pdf:new", "./kept.py:new", "./other:old"]
    sandbox.write_file("/tmp/kept.py", "later")
    upload()
    assert sandbox.read_file("/tmp/kept.py") == b"later"
    with pytest.raises(Conflict):
        upload("elsewhere")


def test_gnu_tar_reads_and_writes_the_archives_and_a_cut_one_can_be_sent_again(
    sandbox, rest, tree, tmp_path
):
    os.link(tree / "plain", tree / "twin")
    archive = subprocess.check_output(["tar", "--format=pax", "-C", tree, "-c", "."])
    route, key = (
        f"/v1/sandboxes/{sandbox.sandbox_id}/files/archive?path=t",
        {"Idempotency-Key": "k"},
    )
    cut = rest.put(route, content=archive[: len(archive) // 1024 * 512], headers=key)
    assert (cut.status_code, "cut short" in cut.json()["detail"]) == (400, True)
    rest.put(route, content=archive, headers=key).raise_for_status()

    (tmp_path / "back").mkdir()
    subprocess.run(
        ["tar", "-C", tmp_path / "back", "-xp"], input=rest.get(route).content, check=True
    )
    assert describe(tmp_path / "back") == describe(tree)
    assert rest.put(route, content=io.BytesIO(b"no archive" * MIB)).status_code == 400


def test_failures_in_the_middle_name_their_cause(sandbox, tmp_path):
    sh(sandbox, "mkdir /small; mount -t tmpfs -o size=1m small /small")
    (tmp_path / "large").write_bytes(bytes(8 * MIB))
    with pytest.raises(SandboxFull, match=r"/small/large.*No space"):
        sandbox.upload(tmp_path, "/small")
    assert sandbox.list_files("/small") == []

    name = "n" * 250
    sh(sandbox, ["bash", "-c", f"cd /small; for _ in $(seq 17); do mkdir {name}; cd {name}; done"])
    with pytest.raises(InvalidRequest, match="too long"):
        sandbox.download("/small", tmp_path / "back")
    with pytest.raises(InvalidRequest, match="online: it is shorter"):
        sandbox.download("/sys/devices/system/cpu/online", tmp_path / "online")
    assert not (tmp_path / "online").exists()


@pytest.mark.timeout(1500 * TIME_SCALE)
def test_a_file_of_two_gib_streams_in_constant_memory(sandbox, tmp_path):
    size, marks = 2048 * MIB + 5, range(0, 2048 * MIB, 100 * MIB + 1)
    with (tmp_path / "large").open("wb") as file:
        for at in marks:
            os.pwrite(file.fileno(), str(at).encode(), at)
        file.truncate(size)
    tracemalloc.start()
    try:
        sandbox.upload(tmp_path / "large", "large")
        sandbox.download("large", tmp_path / "back")
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 32 * MIB
    subprocess.run(["cmp", tmp_path / "large", tmp_path / "back"], check=True)
    (tmp_path / "back").unlink()


def test_list_stat_move_and_remove(sandbox):
    sh(
        sandbox,
        "mkdir -p many d; cd many; seq 2500 | xargs touch; cd ../d; ln -s gone link; mkfifo pipe",
    )
    sandbox.write_file("d/-f é", "12345")
    sh(
        sandbox,
        ["sh", "-c", 'chown user "$0"; chmod 640 "$0"; touch -d @1000000000.5 "$0"', "d/-f é"],
    )

    assert [it.name for it in sandbox.list_files("many")] == sorted(map(str, range(1, 2501)))
    file, link, pipe = sandbox.list_files("d")
    assert (file.name, file.type, file.size, file.mode, file.uid) == (
        "-f é",
        "file",
        5,
        0o640,
        1000,
    )
    assert file.modified_at == datetime.fromtimestamp(1e9 + 0.5, timezone.utc)
    assert (link.type, link.link_target, pipe.type) == ("symlink", "gone", "other")
    assert (sandbox.stat("d/-f é"), sandbox.stat("d").type) == (file, "directory")

    for _ in range(2):
        sandbox.move("d/-f é", "new/folder/name", idempotency_key="move")
        sandbox.remove("many", recursive=True, idempotency_key="remove")
    assert sandbox.read_file("new/folder/name") == b"12345"
    for call in (sandbox.stat, sandbox.list_files, sandbox.remove, sandbox.watch):
        with pytest.raises(FileNotFound, match="many"):
            call("many")
    with pytest.raises(InvalidRequest, match="recursive"):
        sandbox.remove("new")
    with pytest.raises(InvalidRequest, match="different file systems"):
        sandbox.move("new", "/dev/shm/new")


def changes_until(watch, last_path):
    seen = []
    for event in watch.events():
        if event.path == last_path:
            return seen
        if (event.type, event.path) not in seen:
            seen.append((event.type, event.path))
    return [*seen, "ended"]


def test_a_watch_follows_a_tree_across_a_pause_until_it_goes(client):
    sandbox = client.sandbox(auto_resume=True)
    sh(sandbox, "mkdir -p w/old; touch w/old/file")
    with sandbox.watch("w", recursive=True) as watch, sandbox.watch("w/old/file") as one:
        with pytest.raises(TimedOut):
            next(watch.events(timeout=0))
        sandbox.write_file("w/old/file", "replaced")
        sh(sandbox, "echo more >>w/old/file; mkdir w/1")
        assert changes_until(watch, "1") == [("created", "old/file"), ("modified", "old/file")]
        assert (event := next(one.events())).type == "created"
        assert (event.path, sandbox.processes()) == ("file", [])

        sandbox.pause()
        with pytest.raises(TimedOut):
            next(watch.events(timeout=0))
        assert sandbox.info().state == "paused"
        sh(sandbox, "mv w/old w/new")
        assert changes_until(watch, "new/file") == [("removed", "old"), ("created", "new")]
        sh(sandbox, "rm w/new/file; mv w elsewhere")
        assert changes_until(watch, None) == [("removed", "new/file"), ("removed", "."), "ended"]
    wait_until(lambda: sandbox.exec("pgrep -f file-tas[k]").exit_code == 1, "the watches to end")


def test_a_fork_has_no_watch_of_its_parents(sandbox, rest):
    watch = rest.post(f"/v1/sandboxes/{sandbox.sandbox_id}/watches").json()["watch_id"]
    child = sandbox.fork()
    answer = rest.get(f"/v1/sandboxes/{child.sandbox_id}/watches/{watch}/events")
    assert answer.json()["code"] == NotFound.code
    wait_until(lambda: child.exec("pgrep -f file-tas[k]").exit_code == 1, "its process to end")
