"""Which files go with a Dockerfile."""

import os

import pytest

from ramet import InvalidRequest
from ramet._build_context import entries

FILES = ["a.log", "a.py", "docs/keep.md", "docs/x.md", "src/b.log", "src/deep/c.log"]


def kept(root):
    return sorted(name for path, name, _ in entries(root, root / "Dockerfile") if path.is_file())


@pytest.mark.parametrize(
    ("rules", "left_out"),
    [
        ("*.log", ["a.log"]),
        ("*/*.log", ["src/b.log"]),
        ("**/*.log", ["a.log", "src/b.log", "src/deep/c.log"]),
        ("**.log\n!a.*", ["src/b.log", "src/deep/c.log"]),
        ("\ufeff# a.py\r\n  /docs/  \r\n\r\n! docs/keep.md\r\n", ["docs/x.md"]),
        ("!docs/keep.md\n./docs", ["docs/keep.md", "docs/x.md"]),
        ("*\n!**/c.log\n!a.[^l]y", ["a.log", "docs/keep.md", "docs/x.md", "src/b.log"]),
        ("src/**", ["src/b.log", "src/deep/c.log"]),
    ],
)
def test_dockerignore(tmp_path, rules, left_out):
    for name in FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / ".dockerignore").write_bytes(rules.encode())
    assert sorted(set(FILES) - set(kept(tmp_path))) == left_out


def test_a_dockerfiles_own_rules_replace_the_contexts(tmp_path):
    (tmp_path / ".dockerignore").write_text("*")
    (tmp_path / "Dockerfile.dockerignore").write_text("Docker*")
    assert kept(tmp_path) == [".dockerignore"]


def test_too_large_a_context_is_refused_before_it_is_read(tmp_path):
    (tmp_path / "huge").touch()
    os.truncate(tmp_path / "huge", 2 * 1024**3)
    with pytest.raises(InvalidRequest, match="more than 1 GiB"):
        kept(tmp_path)
