"""The files that the command line reads, as people save them."""

import json

import pytest

from ramet import Candidate, InvalidRequest, Step
from ramet._cli.plans import read_evaluation, read_steps
from ramet._user_files import read_patch, read_variables

PLAN = """\
# Two tries
judge: [pytest, -q]
concurrency: 2
candidates:
  - name: 1.10
    env: &shared {DEBUG: no, ZIP: 007, EMPTY: }
    files:
      é.py: |
        if x:
        \tprint("🙂")
  - {name: b, env: *shared, command: true}
"""
ENV = {"DEBUG": "no", "ZIP": "007", "EMPTY": ""}
FILES = {"é.py": 'if x:\n\tprint("🙂")\n'}
CANDIDATES = [Candidate("1.10", FILES, ENV), Candidate("b", None, ENV, "true")]
PATCH = "--- a/é\n+++ b/é\n@@ -1 +1 @@\n-a\n+b\n"


@pytest.fixture(params=["utf-8 \n", "utf-8 \r\n", "utf-8-sig \r\n", "utf-16 \r\n"])
def save(request, tmp_path):
    encoding, newline = request.param.split(" ")

    def save(name, text):
        (tmp_path / name).write_bytes(text.replace("\n", newline).encode(encoding))
        return tmp_path / name

    return save


def test_yaml_and_json_keep_scalars_as_written(save):
    expected = {"judge": ["pytest", "-q"], "concurrency": 2, "candidates": CANDIDATES}
    assert read_evaluation(save("plan.yaml", PLAN), ".") == expected
    as_json = json.dumps(expected, default=vars, indent="\t").replace('"1.10"', "1.10")
    assert read_evaluation(save("plan.JSON", as_json), ".") == expected


def test_steps_may_be_bare_commands(save):
    steps = save("steps.yml", "steps:\n- make\n- [ls, -l]\n- {key: k, command: x, timeout: 1.5}\n")
    expected = [Step("step-1", "make"), Step("step-2", ["ls", "-l"]), Step("k", "x", timeout=1.5)]
    assert read_steps(steps) == expected


def test_variables(save):
    text = "# mine\n\nexport A=é\n\tB = 'two words' # why\nC=\nD=$A\n"
    assert read_variables(save(".env", text)) == {"A": "é", "B": "two words", "C": "", "D": "$A"}
    for line in ("B", 'B="open', "two words=1"):
        with pytest.raises(InvalidRequest, match="line 3"):
            read_variables(save(".env", f"A=1\n\n{line}\n"))


def test_a_patch_is_the_same_however_it_was_saved(save):
    assert read_patch(save("a.patch", PATCH[:-1])) == PATCH.encode()


def test_a_patch_for_a_crlf_file_in_latin_1_stays_as_it_is(tmp_path):
    patch = b"--- a/f\n+++ b/f\n@@ -1 +1 @@\n-\xe9\r\n+b\r\n"
    (tmp_path / "a.patch").write_bytes(patch)
    (tmp_path / "._a.patch").write_bytes(b"\0")
    (candidate,) = read_evaluation(tmp_path, "app")["candidates"]
    assert (candidate.name, *candidate.files.values()) == ("a", patch)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.yaml", "candidates:\n\t- name: a", "line 2: YAML takes spaces here"),
        ("a.yaml", "- name: a\n  comand: x", "line 2: 'comand' is not one of name, command"),
        ("a.yaml", "- name: a\n  name: b", "line 2: 'name' is given twice"),
        ("a.yaml", "- name: a\n- command: x", "line 2: 'name' is missing"),
        ("a.yaml", "- name: a\n  command: ! grep x y", "line 2: '!' starts a tag"),
        ("a.yaml", "candidates: []\nconcurrency: 1.5", "line 2: '1.5' is not a whole number"),
        ("a.yaml", "- name: a\n---\n- name: b", "one document, not 2"),
        ("a.yaml", "", "one document, not 0"),
        ("a.yaml", "- name: a\n- name: \x07", "line 2: it has a control character"),
        ("a.yaml", b"- name: a\n- name: \xe9", "line 2: this is not UTF-8"),
        ("a.yaml", "[" * 100_000, "deeper than 16"),
        (
            "a.yaml",
            "- &a0 x\n" + "".join(f"- &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
            "200,000",
        ),
        ("a.yaml", "#" * (4 * 1024 * 1024 + 1), "4 MiB"),
        ("a.json", '[\n{"name": "a",}]', "line 2"),
        ("a.json", '[{"name": ["a"]}]', r"\$\[0\].name: this must be text"),
        ("a.json", "[" * 100_000, "deeper than 16"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_plan_is_refused_with_its_place_and_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(InvalidRequest, match=cause):
        read_evaluation(tmp_path / name, ".")
