"""What the report says about campaigns of every kind."""

import re
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from matplotlib.text import Text

from coapjoule_analysis import Report, Usage, analyze
from coapjoule_analysis.comparison import compare
from coapjoule_analysis.errors import InputError
from coapjoule_analysis.report.chart import Chart
from coapjoule_analysis.report.latex import to_latex
from report_support import FORMAT_1, as_own_firmware, make_campaign

PLAIN = {"name": "plain", "protocol": "coap"}


@pytest.fixture
def page_of(monkeypatch):
    """Builds every figure, and skips their slow saving, which test_report_page.py covers."""
    monkeypatch.setattr(Chart, "files", property(lambda chart: chart.figure() and {"svg": b""}))

    def write(report):
        report.write()
        return report.page.read_text(encoding="utf-8").replace("\N{NO-BREAK SPACE}", " ")

    return write


def test_the_answer_is_the_cost_above_the_control(tmp_path, page_of):
    cases = [PLAIN, {"name": "dear", "gain": 1.5}, {"name": "free"}]
    report = Report(make_campaign(tmp_path, cases, 4, name="thesis"))
    means_j = analyze(tmp_path).valid.groupby("case")["protocol_j"].mean()
    cost_j = means_j["dear"] - means_j["plain"]
    costs = report.tables["security-cost"].frame().set_index("case")
    assert costs.loc["dear", "difference_j"] == pytest.approx(cost_j)
    assert costs["finding"].to_dict() == {"dear": "more", "free": "no detectable difference"}
    assert costs.loc["free", "runs_to_halve"] > 4

    page = page_of(report)
    said = re.search(r"security costs (\S+) mJ \(dear\)", page)
    assert float(said[1]) == pytest.approx(cost_j * 1e3, abs=0.1)
    assert "For free these runs detect no cost." in page
    published = report.tables["published-energy"].frame().set_index("case")
    assert published["published_measured_energy_j"].to_dict() == {
        "plain": 1.083,
        "dear": 1.856,
        "free": 1.856,
    }
    assert "Kantharajan and Shirafkan" in page


def test_the_bars_add_up_to_the_runs_and_every_run_is_a_dot(tmp_path):
    report = Report(make_campaign(tmp_path, [{"name": "a", "gain": 1.2}]))
    energies_mj = analyze(tmp_path).runs["energy_j"] * 1e3
    (axes,) = report.charts["energy"].figure().axes
    ends = [path.vertices[:, 0].max() for path in axes.collections[0].get_paths()]
    assert max(ends) == pytest.approx(energies_mj.mean())
    (dots,) = (line for line in axes.lines if line.get_marker() == "o")
    assert list(dots.get_xdata()) == pytest.approx(list(energies_mj))


def test_a_sweep_of_loss_is_answered_by_its_curves(tmp_path, page_of):
    def lose(run):
        if run.outcome.settings["loss"] == 0.2 and run.outcome.block == 1:
            run.outcome.device["responses"] = 0
        return run

    cases = [{"name": f"loss {loss}", "loss": loss} for loss in (0.2, 0, 0.1)]
    report = Report(make_campaign(tmp_path, cases, 2, change=lose))
    curve = report.tables["sweep-loss"].frame()
    assert list(curve["loss"]) == [0, 0.1, 0.2]
    assert list(curve["delivery_rate"]) == [1, 1, 0.5]
    assert curve["delivered_j"][2] == pytest.approx(2 * curve["delivered_j"][0], rel=0.02)
    assert next(iter(report.charts)) == "sweep-loss"
    assert "With the datagram loss at 20 %, a delivered message takes" in page_of(report)


def test_a_suite_for_study_is_flagged_wherever_its_case_is_named(tmp_path, page_of):
    def weaken(run):
        if run.outcome.case == "frail":
            run.outcome.device["suite"] = "TLS_RSA_WITH_AES_128_GCM_SHA256"
        return run

    cases = [PLAIN, {"name": "frail", "gain": 1.5}, {"name": "sound"}]
    tables = analyze(make_campaign(tmp_path, cases, 2, change=weaken))
    for frame in (tables.summary, compare(tables, tables).figures):
        assert frame["for_study"].equals(frame["case"].astype(object) == "frail")
    report = Report(tmp_path, analysed=tables)
    assert list(report.tables["energy"].frame()["for_study"]) == [False, True, False]
    printed = {n: to_latex(table).decode() for n, table in report.tables.items() if n != "security"}
    for name, chart in report.charts.items():
        printed[name + ".svg"] = " ".join(t.get_text() for t in chart.figure().findobj(Text))
    for name, text in printed.items():
        assert not re.search(r"frail(?!\W+S\W)|sound\W+S\W", text), name
        assert ("frail" in text) == ("suite for study only" in text), name
    assert "(frail [S])" in page_of(report)


def test_an_outlier_is_dropped_only_on_request_and_then_listed(tmp_path, page_of):
    def one_dear(run):
        gain = 1.3 if run.outcome.run == 5 else 1
        return replace(run, trace=replace(run.trace, current_a=run.trace.current_a * gain))

    tables = analyze(make_campaign(tmp_path, [{"name": "a"}], 12, change=one_dear))
    kept = Report(tmp_path, analysed=tables).tables
    assert "outliers" not in kept
    assert list(kept["dominant-runs"].frame()["runs"]) == ["5"]
    dropped = Report(tmp_path, analysed=tables, drop_outliers=3)
    assert list(dropped.tables["outliers"].frame()["run"]) == ["5"]
    assert list(dropped.tables["energy"].frame()["valid_runs"]) == ["11 of 12"]
    assert "Outliers are left out on request: 1 run" in page_of(dropped)


def test_battery_life_follows_the_usage(tmp_path):
    tables = analyze(make_campaign(tmp_path, [{"name": "a"}], 2))
    usage = Usage(interval_s=600, capacity_c=3600, sleep_current_a=20e-6, self_discharge=0)
    table = Report(tmp_path, usage=usage, analysed=tables).tables["battery-life"]
    charge_c = tables.runs["charge_c"].mean() + 20e-6 * (600 - tables.runs["duration_s"].mean())
    assert table.frame()["life_s"][0] == pytest.approx(3600 / charge_c * 600)
    assert table.title == "Life on 1,000 mAh with one run every 10\N{NO-BREAK SPACE}min"


def test_without_a_sleep_current_the_rest_is_still_reported(tmp_path, page_of):
    shutil.rmtree(make_campaign(tmp_path, [{"name": "a"}], 1) / "baselines")
    page = page_of(Report(tmp_path))
    assert "Battery life cannot be told" in page
    assert "With one run of each case there are no intervals" in page


def test_without_a_meter_there_are_times_alone(tmp_path, page_of):
    report = Report(make_campaign(tmp_path, [PLAIN, {"name": "a"}], 2, meter=None))
    assert "times and no energy" in page_of(report)
    assert "time" in report.charts
    assert not any("J)" in c.heading for table in report.tables.values() for c in table.shown())


def test_own_firmware_has_its_own_phases_and_no_protocol(tmp_path, page_of):
    report = Report(make_campaign(tmp_path, [{"name": "mine"}], 2, change=as_own_firmware, plan={}))
    assert "sensor.certificate" in list(report.tables["phases-all"].frame()["phase"])
    assert not {"security", "bytes", "negotiated"} & report.tables.keys()
    assert "A whole run takes" in page_of(report)


def test_with_no_valid_run_the_reason_is_the_answer(tmp_path, page_of):
    def failed(run):
        return replace(run, outcome=run.outcome.model_copy(update={"reason": "it browned out"}))

    report = Report(make_campaign(tmp_path, [{"name": "a"}], 2, change=failed))
    assert "The commonest reason: it browned out" in page_of(report)
    assert report.tables["invalid-runs"].frame().loc[0, "runs"] == "1, 2"
    assert not report.charts


@pytest.mark.parametrize(("made", "said"), [(0, "no runs yet"), (1, "no valid run of b")])
def test_an_unfinished_campaign_says_so(tmp_path, page_of, made, said):
    page = page_of(Report(make_campaign(tmp_path, [{"name": "a"}, {"name": "b"}], made=made)))
    assert f"it lacks {6 - made} planned runs" in page
    assert said in page


def test_format_1_is_reported(tmp_path, page_of):
    report = Report(shutil.copytree(FORMAT_1, tmp_path / "old"))
    assert "the board browned out" in page_of(report)
    assert list(report.tables["quality"].frame()["valid_runs"]) == ["1 of 2", "2 of 2"]
    assert "tls13-17, run 3" in report.trace(3).figure().axes[0].get_title("left")
    with pytest.raises(InputError, match="run 2 is not a valid run"):
        report.trace(2).figure()


def test_nothing_names_the_users_network_or_home(tmp_path, page_of):
    bench = {
        "wifi": {"ssid": "PRIVATE-net", "bssid": "PRIVATE-ap", "password": "PRIVATE"},
        "device": {"port": "rfc2217://PRIVATE:1", "baud": 921_600},
        "meter": {"resource": "TCPIP0::PRIVATE::INSTR"},
        "server": {"address": "PRIVATE", "public_address": "PRIVATE"},
        "virtual": {"profile": "/home/PRIVATE/board.toml"},
    }
    own_server = dict.fromkeys(["uri", "server_name", "psk_identity", "key_file"], "PRIVATE")
    make_campaign(
        tmp_path, [{"name": "a", **own_server}], 1, bench=bench, resumed=[{"bench": bench}]
    )
    page = page_of(Report(tmp_path))
    assert "921600" in page
    assert "PRIVATE" not in page
    assert not any(b"PRIVATE" in path.read_bytes() for path in (tmp_path / "figures").iterdir())


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, coapjoule_analysis; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
