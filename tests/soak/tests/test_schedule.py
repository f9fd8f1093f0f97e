"""What a seed and the options stand for."""

import re
from pathlib import Path

import pytest

from soak.faults.schedule import API_PHASES, HOSTD_PHASES, KINDS, PHASES, plan
from soak.options import parse
from soak.summary import coverage

PHASE_JAVA = Path(__file__).parents[3] / "proto/src/main/java/dev/ramet/proto/phase/Phase.java"


def schedule(*arguments):
    options = parse(arguments)
    return plan(options.seed, options.faults, options.kinds, options.phases)


def test_the_phases_are_those_of_the_server():
    constants = PHASE_JAVA.read_text().partition("enum Phase {")[2].partition(";")[0]
    in_api, in_hostd, of_paging = (
        tuple(name.lower() for name in re.findall(r"(?m)^ +([A-Z_]+)\b", part))
        for part in constants.split("// In hostd")
    )
    assert (in_api, in_hostd) == (API_PHASES, HOSTD_PHASES)
    # The soak's sandboxes never get there, so another suite must.
    staged = (Path(__file__).parents[2] / "e2e/test_spill.py").read_text()
    assert set(of_paging) == set(re.findall(r'holding\("(\w+)"\)', staged))


def test_a_seed_fixes_the_schedule():
    assert schedule("--seed", "7") == schedule("--seed", "7") != schedule("--seed", "8")


@pytest.mark.parametrize("seed", range(5))
def test_the_full_form_kills_the_holder_and_one_other_at_each_phase(seed):
    faults = schedule("--seed", str(seed))
    assert len(faults) == 200
    assert {fault.kind for fault in faults if fault.phase is None} == set(KINDS)
    for phase in PHASES:
        victims = {fault.kind for fault in faults if fault.phase == phase}
        assert len(victims) == 2
        assert ("api" if phase in API_PHASES else "hostd") in victims


def test_the_short_form_has_every_kind_and_a_few_phases():
    faults = schedule("--short")
    assert {fault.kind for fault in faults} == set(KINDS)
    assert len({fault.phase for fault in faults} - {None}) == 3


def test_a_phase_that_no_chosen_part_reaches_is_refused(capsys):
    assert parse(["--parts", "runs"]).phases == ["step_executed", "step_saved"]
    with pytest.raises(SystemExit):
        parse(["--parts", "runs", "--phases", "fork_admitted"])
    assert "needs the part lifecycle" in capsys.readouterr().err


def test_a_soak_fails_if_a_fault_kind_or_phase_never_struck():
    options = parse(["--faults", "2", "--kinds", "api", "vmm", "--phases", "step_saved"])
    api, vmm = {"kind": "api", "phase": "step_saved"}, {"kind": "vmm", "phase": None}
    assert not any(coverage(options, [api, vmm]))
    assert any(coverage(options, [api, api]))
    assert any(coverage(options, [api | {"phase": None}, vmm]))
    assert any(coverage(parse(["--faults", "3", "--kinds", "vmm", "--phases"]), [vmm, vmm]))
