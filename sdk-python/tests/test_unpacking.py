"""A download stays within its folder, whatever archive the guest sends."""

import io
import math
import tarfile
from contextlib import closing

import pytest

from ramet import RametError
from ramet._unpacking import Unpacker


def entry(name, kind=tarfile.REGTYPE, link="", data=b"", mode=0o644):
    info = tarfile.TarInfo(name)
    info.type, info.linkname, info.size, info.mode = kind, link, len(data), mode
    return info.tobuf(tarfile.GNU_FORMAT) + data + bytes(-len(data) % 512)


ROOT = entry(".", tarfile.DIRTYPE, mode=0o755)
END = bytes(1024)


@pytest.fixture
def outside(tmp_path):
    (folder := tmp_path / "outside").mkdir(mode=0o750)
    (folder / "precious").write_text("kept")
    yield folder
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [("precious", "kept")]
    assert folder.stat().st_mode & 0o777 == 0o750
    assert {path.name for path in tmp_path.iterdir()} <= {"outside", "target"}


def unpack(target, archive, piece_bytes=100, max_bytes=math.inf):
    with closing(Unpacker(target, max_bytes)) as unpacker:
        source = io.BytesIO(archive)
        while piece := source.read(piece_bytes):
            unpacker.write(piece)
        unpacker.finish()


def link(name, target):
    return entry(name, tarfile.SYMTYPE, str(target))


@pytest.mark.parametrize(
    "make",
    [
        lambda _: ROOT + entry("../outside/precious"),
        lambda _: ROOT + entry("a", tarfile.DIRTYPE) + entry("a/../../outside/" + "x" * 200),
        lambda outside: ROOT + entry(f"{outside}/precious"),
        lambda outside: ROOT + link("a", outside) + entry("a/precious"),
        lambda outside: ROOT + link("a", outside) + entry("a/new", tarfile.DIRTYPE),
        lambda outside: ROOT + link("a", outside) + link("a/precious", "x"),
        lambda outside: ROOT + entry("a", tarfile.DIRTYPE, mode=0) + link("a", outside),
        lambda outside: ROOT + entry("a", tarfile.LNKTYPE, f"{outside}/precious"),
        lambda outside: link(".", outside) + entry("precious"),
        lambda outside: ROOT + link(".", outside) + entry("precious"),
        lambda _: entry(".") + entry("../outside/precious"),
        lambda _: ROOT + entry("device", tarfile.CHRTYPE),
        lambda _: ROOT + entry("x" * 20_000),
        lambda _: ROOT + b"junk" * 128,
    ],
)
def test_an_entry_that_leads_out_is_refused(tmp_path, outside, make):
    with pytest.raises(RametError):
        unpack(tmp_path / "target", make(outside) + END)


def test_a_symlink_in_the_way_is_replaced_and_never_followed(tmp_path, outside):
    target = tmp_path / "target"
    unpack(target, ROOT + link("file", outside / "precious") + link("folder", outside) + END)
    later = entry("file", data=b"new", mode=0o4755) + entry("folder", tarfile.DIRTYPE, mode=0o777)
    unpack(target, ROOT + later + entry("folder/precious", data=b"new") + END)
    assert (target / "file").lstat().st_mode == 0o100755
    assert (target / "folder" / "precious").read_text() == "new"


def test_a_target_that_an_earlier_download_made_a_symlink_is_not_followed(tmp_path, outside):
    target = tmp_path / "target"
    unpack(target, ROOT + link("file", outside / "precious") + link("folder", outside) + END)
    unpack(target / "file", entry(".", data=b"new") + END)
    assert (target / "file").read_text() == "new"
    with pytest.raises(RametError, match="is a symlink"):
        unpack(target / "folder", ROOT + entry("precious") + END)


@pytest.mark.parametrize(("length", "max_bytes"), [(2000, math.inf), (None, 2000)])
def test_a_file_that_breaks_off_leaves_the_old_one(tmp_path, length, max_bytes):
    (tmp_path / "file").write_text("old")
    archive = ROOT + entry("file", data=bytes(5000)) + END
    with pytest.raises(RametError, match="cut short" if length else "max_bytes"):
        unpack(tmp_path, archive[:length], max_bytes=max_bytes)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("file", "old")]


def test_the_guests_excuse_is_raised_and_its_padded_file_dropped(tmp_path):
    files = entry("whole") + entry("x", data=bytes(9))
    with pytest.raises(RametError, match="cannot read x"):
        unpack(tmp_path, ROOT + files + entry("RAMET-ERROR", b"E", data=b"cannot read x"))
    assert [path.name for path in tmp_path.iterdir()] == ["whole"]
