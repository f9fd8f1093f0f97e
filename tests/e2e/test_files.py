"""Reading and writing files."""

import hashlib
import os

import pytest

from guest import MIB, digest, sh
from ramet import Conflict, FileNotFound, InvalidRequest, SandboxFull


@pytest.mark.lab
def test_binary_files_of_any_size_arrive_whole_both_ways(sandbox):
    # Largest first, so that each write must also shorten the file.
    for size in (6 * MIB + 1, MIB, MIB // 2, 1, 0):
        data = os.urandom(size)
        expected = hashlib.md5(data).hexdigest()
        sandbox.write_file("data", data)
        assert digest(sandbox, "/workspace/data") == expected
        assert hashlib.md5(sandbox.read_file("/workspace/data")).hexdigest() == expected


def test_text_is_utf8_and_folders_are_created(sandbox):
    sandbox.write_file("/srv/a/b/text", "é\r\n")
    assert sandbox.exec("cat /srv/a/b/text").stdout_bytes == b"\xc3\xa9\r\n"


def test_odd_names_stay_as_they_are(sandbox):
    names = [" a b ", "a+b", "%41", "a&b=c", "a?b#c", "-rf", "$(id)", "'\"\\", "a\nb", "日本🌱"]
    names += ["{path}", "n" * 255]
    for name in names:
        sandbox.write_file(f"odd/{name}", name)
    listed = sandbox.exec(["find", "odd", "-type", "f", "-printf", "%f\\0"], check=True).stdout
    assert sorted(listed.split("\0")[:-1]) == sorted(names)
    assert [sandbox.read_file(f"odd/{name}").decode() for name in names] == names


def test_missing_file_and_folder_are_named(sandbox):
    with pytest.raises(FileNotFound, match="no/such"):
        sandbox.read_file("no/such")
    with pytest.raises(InvalidRequest, match="/etc"):
        sandbox.read_file("/etc")
    with pytest.raises(InvalidRequest, match="/etc"):
        sandbox.write_file("/etc", "text")
    for path in ("", "a\0b"):
        with pytest.raises(InvalidRequest, match="path"):
            sandbox.read_file(path)


def test_write_that_does_not_fit_leaves_the_old_file(sandbox):
    sh(sandbox, "mkdir small && mount -t tmpfs -o size=1m tmpfs small && echo old >small/file")
    with pytest.raises(SandboxFull, match="small/file"):
        sandbox.write_file("small/file", bytes(3 * MIB))
    assert sh(sandbox, "ls -A small; cat small/file").split() == ["file", "old"]


def test_repeated_key_does_not_write_again(sandbox):
    sandbox.write_file("file", "first", idempotency_key="once")
    sandbox.write_file("file", "second")
    sandbox.write_file("file", "first", idempotency_key="once")
    with pytest.raises(Conflict):
        sandbox.write_file("file", "third", idempotency_key="once")
    assert sandbox.read_file("file") == b"second"
