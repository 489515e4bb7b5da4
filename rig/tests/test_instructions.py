"""`--metric instructions`: the real client under callgrind, and the tables that come of it."""

import json
import os
import shutil
from collections import Counter

import pandas as pd
import pytest

from coapjoule_analysis import analyze
from coapjoule_analysis.comparison import compare
from coapjoule_analysis.errors import CoapjouleError, InputError
from coapjoule_rig import build
from coapjoule_rig.bench import load_bench
from coapjoule_rig.instructions.callgrind import Dump, read_dumps
from coapjoule_rig.instructions.counted_device import count
from coapjoule_rig.plan import Plan
from coapjoule_rig.runner import run_campaign
from coapjoule_rig.views.comparison import show_comparison
from coapjoule_rig.views.results import show_results
from rig_support import assert_clear_error, coapjoule, lend_server, make_case

DUMP = """\
desc: Trigger: Client Request: work
summary: 19
fn=hash
0 10
cfn=memcpy
calls=1 0
0 700
0 2
fn=memcpy
0 7
totals: 19
"""


@pytest.fixture(scope="module")
def campaign(server, tmp_path_factory):
    if not shutil.which("valgrind") and not os.environ.get("CI"):
        pytest.skip("valgrind is not installed")
    shared = {"credentials": "ecdsa256", "start": "connected"}
    cases = [
        make_case("tls13", name="full", **shared),
        make_case("tls13", name="resumed", session="resumed", **shared | {"start": "fast"}),
    ]
    folder = tmp_path_factory.mktemp("counted") / "campaign"
    with pytest.MonkeyPatch.context() as patch:
        lend_server(patch, server)
        bench = load_bench("host").with_metric("instructions")
        run_campaign(Plan(name="counted", runs=2, case=cases), bench, folder)
    return folder


def test_a_dump_gives_each_function_its_own_instructions():
    (dump,) = read_dumps(DUMP.splitlines())
    assert dump == Dump("work", Counter(hash=12, memcpy=7))
    assert list(read_dumps(DUMP.splitlines()[:-1])) == []
    with pytest.raises(ValueError, match="does not add up"):
        list(read_dumps(DUMP.replace("totals: 19", "totals: 20").splitlines()))


def test_neither_the_recorder_nor_the_counter_counts_as_work():
    dumps = [
        Dump("start", Counter(main=1000)),
        Dump("work", Counter(hash=5, __wrap_energy_marks_begin=9)),
        Dump("mark", Counter(insert=30, __wrap_energy_marks_begin=9)),
        Dump("work", Counter(hash=70)),
    ]
    counts = count(dumps, [1, 2, 1])
    assert (counts.at_marks, counts.in_marks, counts.by_function) == ([5, 75, 5], 30, {"hash": 75})


def test_counts_repeat_and_the_phases_add_up_to_the_run(campaign):
    tables = analyze(campaign)
    runs = tables.runs.set_index("run")
    assert list(runs["reason"]) == [""] * 4
    assert dict(tables.phases.groupby("run")["instructions"].sum()) == dict(runs["instructions"])
    for own in tables.by_case().values():
        assert own["instructions"].max() < 1.03 * own["instructions"].min()
    assert tables.campaign.device["pointer_bits"] == (32 if "-m32" in build.counted_flags() else 64)


def test_each_operation_lands_in_its_message(campaign):
    tables = analyze(campaign)
    run = tables.by_case()["full"]["run"].iloc[0]
    phases = tables.phases[tables.phases["run"] == run].groupby("phase")["instructions"].sum()
    operations = tables.operations[tables.operations["run"] == run]
    verifying = operations[operations["algorithm"] == "ecdsa_verify"].set_index("phase")
    assert list(verifying.index) == ["handshake.certificate", "handshake.certificate_verify"]
    for phase, instructions in verifying["instructions"].items():
        assert 0.8 * phases[phase] < instructions < phases[phase]
    assert phases["handshake.wait"] < 20_000


def test_the_client_stays_within_its_budgets(campaign):
    full, resumed = analyze(campaign).by_case().values()
    assert (full["mark_instructions"] < 0.01 * full["handshake_instructions"]).all()
    assert (full["instructions"] < 20_000_000).all()
    assert (resumed["instructions"] < 2_000_000).all()


def test_no_time_under_valgrind_is_kept_or_shown(campaign, capsys):
    for name in ("runs", "phases", "operations"):
        table = pd.read_csv(campaign / f"{name}.csv")
        times = {"duration_s", "start_s", "protocol_s", "handshake_s", "throughput_bps"}
        assert table[list(times & set(table))].isna().all(axis=None)
    assert set(pd.read_csv(campaign / "runs" / "0001" / "marks.csv")["time_us"]) == {0}
    show_results(analyze(campaign))
    shown = capsys.readouterr().out
    assert "Instructions in thousands by phase" in shown
    assert "not joules on a board" in shown
    assert "Time in" not in shown
    assert_clear_error(coapjoule("report", campaign), 2, "instructions")


def test_compare_finds_the_phase_that_became_dearer(campaign, tmp_path, capsys):
    dearer = shutil.copytree(campaign, tmp_path / "dearer")
    for folder in (dearer / "runs").iterdir():
        outcome = json.loads((folder / "outcome.json").read_bytes())
        names = list(pd.read_csv(folder / "marks.csv")["name"])
        after = names.index("close") + 1
        counts = outcome["device"]["instructions"]["at_marks"]
        counts[after:] = [at + 500_000 for at in counts[after:]]
        (folder / "outcome.json").write_text(json.dumps(outcome), encoding="utf-8")
    assert compare(analyze(campaign), analyze(campaign)).regressions.empty
    found = compare(analyze(campaign), analyze(dearer))
    assert found.unit == "instructions"
    assert set(found.regressions["phase"]) - {""} == {"close"}
    show_comparison(found, 0.05)
    assert "Instructions in thousands, whole run" in capsys.readouterr().out


def test_counts_that_do_not_fit_the_marks_make_the_run_invalid(campaign, tmp_path):
    path = shutil.copytree(campaign, tmp_path / "damaged") / "runs" / "0001" / "outcome.json"
    outcome = json.loads(path.read_bytes())
    outcome["device"]["instructions"]["at_marks"].pop()
    path.write_text(json.dumps(outcome), encoding="utf-8")
    assert "one count for each mark" in analyze(tmp_path / "damaged").runs["reason"].iloc[0]


def test_the_metric_needs_the_host_bench_and_valgrind(monkeypatch):
    with pytest.raises(InputError, match="add --bench host"):
        load_bench("virtual").with_metric("instructions")
    with pytest.raises(InputError, match="'time' or 'instructions'"):
        load_bench("host").with_metric("cycles")
    monkeypatch.setenv("PATH", "")
    with pytest.raises(CoapjouleError, match="apt install valgrind"):
        build.counted_client()
