"""The primitives plan, on the virtual bench and on this computer."""

import pytest

from coapjoule_analysis import Report, Usage
from coapjoule_analysis.advice import advise
from coapjoule_analysis.comparison import compare
from coapjoule_analysis.errors import InputError
from coapjoule_rig import primitives
from coapjoule_rig.abilities import require_abilities
from coapjoule_rig.bench import load_bench
from coapjoule_rig.plan import Plan, PlannedRun, load_plan
from coapjoule_rig.primitives import PrimitiveCase
from coapjoule_rig.runner import resume_campaign, run_campaign
from coapjoule_rig.servers.californium import Californium
from coapjoule_rig.views.comparison import show_comparison
from coapjoule_rig.views.results import show_results
from coapjoule_rig.virtual.profile import load_profile

PLAN = load_plan("primitives")


def plan_of(tmp_path, text):
    (tmp_path / "plan.toml").write_text(text, encoding="utf-8")
    return load_plan(tmp_path / "plan.toml")


@pytest.fixture(scope="module")
def modelled(tmp_path_factory):
    """Every primitive once, and one hash at two sizes."""
    names = [c.name for c in PLAN.case if c.message_bytes in (None, 1024)] + ["sha256-16"]
    folder = tmp_path_factory.mktemp("primitives")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Californium, "command", lambda _: pytest.fail("Californium was wanted"))
        plan = PLAN.only(names).model_copy(update={"runs": 1})
        return folder, run_campaign(plan, load_bench("virtual"), folder)


def test_each_primitive_costs_what_the_model_charged_with_the_radio_off(modelled):
    runs = modelled[1].runs
    assert set(runs["reason"]) == {""}
    assert set(runs["primitive"]) == {*primitives.PUBLIC_KEY, *primitives.SYMMETRIC}
    profile = load_profile()
    for row in runs.merge(modelled[1].operations, on="run").to_dict("records"):
        cycles = (
            profile.instructions(row["algorithm"], row["size"]) * profile.cpu.cycles_per_instruction
        )
        assert row["operation_s"] == pytest.approx(cycles / 240e6, rel=0.001), row["case"]
        busy_j = cycles / 240e6 * 3.3 * profile.cpu.currents(240)[1]
        assert row["operation_j"] == pytest.approx(busy_j, rel=0.01), row["case"]
        assert row["count"] == row["repeats"]
        assert row["energy_error_j"] < 0.01 * row["operation_j"] * row["repeats"]
    assert set(modelled[1].phases["phase"]) == {"primitive"}


def test_results_are_given_for_one_operation(modelled, capsys):
    folder, tables = modelled
    show_results(tables)
    assert "Each operation (modelled)" in capsys.readouterr().out
    report = Report(folder, analysed=tables)
    assert {"primitives", "primitives-by-size"} <= set(report.charts)
    table = report.tables["primitives"].frame().set_index("case")
    assert dict(table["operation_j"]) == dict(tables.runs[["case", "operation_j"]].values)
    assert len(resume_campaign(folder).runs) == len(tables.runs)
    with pytest.raises(InputError, match="no protocol to choose"):
        advise(tables, Usage(60, 7200))


def test_compare_goes_by_the_operation_and_not_by_the_repeats(tmp_path, capsys):
    def campaign(name, **fields):
        case = PrimitiveCase(primitive="p256-verify", **fields)
        return run_campaign(
            Plan(name="p", runs=3, case=[case]), load_bench("virtual"), tmp_path / name
        )

    old = campaign("old", repeats=2)
    assert compare(old, campaign("more", repeats=4)).regressions.empty
    slower = compare(old, campaign("slower", cpu_mhz=80))
    assert list(slower.regressions["metric"]) == ["operation_j", "operation_s"]
    assert list(slower.figures["new"] / slower.figures["old"])[1] == pytest.approx(3, rel=0.01)
    show_comparison(slower, 0.05)
    assert "Time in ms, each operation" in capsys.readouterr().out


@pytest.mark.parametrize("size", [0, 16_384])
@pytest.mark.parametrize("primitive", ["aes128-ccm", "chacha20-poly1305", "hmac-sha256"])
def test_the_shortest_and_the_longest_message(station, primitive, size):
    case = PrimitiveCase(primitive=primitive, message_bytes=size)
    outcome = station.perform(PlannedRun(1, 1, case, 1), metering="off").outcome
    assert (outcome.reason, outcome.device["leaked_bytes"]) == ("", 0)


def test_a_wrong_answer_makes_the_run_invalid(station, monkeypatch):
    monkeypatch.setitem(primitives.SYMMETRIC, "sha256", primitives.SYMMETRIC["sha384"])
    raw = station.perform(PlannedRun(1, 1, PrimitiveCase(primitive="sha256"), 1), metering="off")
    assert raw.outcome.reason == "the board's sha256 gave a wrong result"


def test_a_build_without_the_algorithm_is_refused(station):
    identity = station.equipment.device.identity
    require_abilities(PLAN, identity)
    with pytest.raises(InputError, match="built without rsa2048-sign"):
        require_abilities(PLAN, identity | {"lacks": "rsa mlkem "})


def test_the_virtual_bench_takes_no_other_build(tmp_path):
    (tmp_path / "bench.toml").write_text('[virtual]\nmaths = "fast"\n', encoding="utf-8")
    with pytest.raises(InputError, match="maths"):
        load_bench(tmp_path / "bench.toml")


def test_lists_sweep_and_a_default_passes_by_what_it_does_not_fit(tmp_path):
    text = """[defaults]\nmessage_bytes = [0, 64]\nstart = "fast"
        [[case]]\nprimitive = ["sha256", "p256-sign"]\ncpu_mhz = [80]"""
    names = [case.name for case in plan_of(tmp_path, text).case]
    assert sorted(names) == ["p256-sign cpu_mhz=80", "sha256-0 cpu_mhz=80", "sha256-64 cpu_mhz=80"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('primitive = "md5"', "'md5' is not one of p256-keygen"),
        ("primitive = 5", "primitive"),
        ('primitive = "p256-sign"\nmessage_bytes = 1', "only for AEADs and hashes"),
        ('primitive = "p256-sign"\nrepeats = 81', "at most 80"),
        ('primitive = "sha256"\nmessage_bytes = 16385', "16384"),
        ('primitive = "sha256"\nprotocol = "coap"', "protocol"),
        ('primitive = "sha256"\n[[case]]\nprotocol = "coap"', "its own plan"),
    ],
)
def test_a_bad_case_is_refused(tmp_path, text, reason):
    with pytest.raises(InputError, match=reason):
        plan_of(tmp_path, f"[[case]]\n{text}")
