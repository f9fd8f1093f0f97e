import asyncio
import io
import os
from datetime import datetime, timedelta, timezone

import pytest
from helpers import eventually

from e2b import (
    AsyncSandbox,
    FileNotFoundException,
    FilesystemEventType,
    FileType,
    InvalidArgumentException,
    SandboxException,
)


def test_write_and_read(sandbox):
    files = sandbox.files
    written = files.write("new/é & 100%.txt", "héllo")
    assert (written.name, written.path) == ("é & 100%.txt", "/home/user/new/é & 100%.txt")
    assert files.read("~/new/é & 100%.txt") == "héllo"
    files.write("empty", "")
    assert files.read("empty") == ""
    data = os.urandom(1_500_000)
    files.write("large", io.BytesIO(data))
    assert b"".join(files.read("large", format="stream")) == data
    files.write("packed", "text" * 1000, gzip=True)
    assert files.read("packed", format="bytes", gzip=True) == b"text" * 1000
    files.write_files([{"path": "many/ü", "data": "1"}, {"path": "/opt/b/c", "data": b"2"}])
    assert [files.read(path) for path in ("many/ü", "/opt/b/c")] == ["1", "2"]
    assert files.write("mine", "x", user="root").path == "/root/mine"
    owners = sandbox.commands.run("stat -c %U /opt /opt/b /opt/b/c /root/mine", user="root")
    assert owners.stdout.split() == ["root", "user", "user", "root"]


def test_refusals(sandbox):
    files = sandbox.files
    for call in (files.read, files.get_info, files.list, lambda path: files.rename(path, "x")):
        with pytest.raises(FileNotFoundException):
            call("missing")
    with pytest.raises(InvalidArgumentException):
        files.read("/etc")
    with pytest.raises(InvalidArgumentException, match="nobody-here"):
        files.write("/tmp/unowned", "x", user="nobody-here")
    assert not files.exists("/tmp/unowned")
    with pytest.raises(InvalidArgumentException, match="exists"):
        files.make_dir("/etc/passwd")


def test_folders(sandbox):
    files = sandbox.files
    assert (files.make_dir("tree/a"), files.make_dir("tree/a")) == (True, False)
    sandbox.commands.run("cd tree; printf four > a/file; chmod 640 a/file; ln -s a link")
    assert [(each.name, each.type) for each in files.list("tree")] == [
        ("a", FileType.DIR),
        ("link", FileType.SYMLINK),
    ]
    _, file, link = files.list("tree", depth=2)
    assert (file.path, file.size, file.mode) == ("/home/user/tree/a/file", 4, 0o640)
    assert (file.permissions, file.owner, file.group) == ("-rw-r-----", "user", "user")
    assert abs(datetime.now(timezone.utc) - file.modified_time) < timedelta(minutes=10)
    assert link.symlink_target == "a"
    assert files.rename("tree/a/file", "tree/b/moved").path == "/home/user/tree/b/moved"
    assert files.get_info("tree/b").owner == "user"
    for _ in range(2):
        files.remove("tree")
    assert not files.exists("tree")


def test_a_polled_watch(sandbox):
    sandbox.files.make_dir("polled/below")
    watch, seen = sandbox.files.watch_dir("polled", recursive=True), []
    sandbox.commands.run("echo a > polled/below/file; rm polled/below/file")
    eventually(lambda: seen.extend(watch.get_new_events()) or len(seen) >= 3)
    assert [event.type.value for event in seen] == ["create", "write", "remove"]
    assert {event.name for event in seen} == {"below/file"}
    assert watch.get_new_events() == []
    watch.stop()
    with pytest.raises(SandboxException):
        sandbox.files.watch_dir("missing")


def test_the_async_client_and_its_streamed_watch(sandbox):
    async def watch():
        joined, events = await AsyncSandbox.connect(sandbox.sandbox_id), asyncio.Queue()
        await joined.files.make_dir("streamed")
        handle = await joined.files.watch_dir("streamed", events.put_nowait)
        await joined.files.write("streamed/file", "text")
        event = await asyncio.wait_for(events.get(), 120)
        await handle.stop()
        return event.name, event.type, (await joined.commands.run("cat streamed/file")).stdout

    assert asyncio.run(watch()) == ("file", FilesystemEventType.CREATE, "text")
