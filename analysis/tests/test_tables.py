"""A campaign of format 1, kept as it was written. It is modelled, and has one invalid run."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from coapjoule_analysis.costs import break_even
from coapjoule_analysis.errors import InputError
from coapjoule_analysis.raw_run import read_trace
from coapjoule_analysis.tables import analyze

FORMAT_1 = Path(__file__).parent / "format-1"


@pytest.fixture
def folder(tmp_path):
    return Path(shutil.copytree(FORMAT_1, tmp_path / "campaign"))


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    "table", ["runs.csv", "phases.csv", "operations.csv", "summary.csv", "baselines.csv"]
)
def test_format_1_opens_whole_with_the_same_figures(folder, table):
    analyze(folder).write(folder)
    written, rebuilt = pd.read_csv(FORMAT_1 / table), pd.read_csv(folder / table)
    assert len(written) > 1
    if "metric" in written:
        rebuilt = rebuilt[rebuilt["metric"].isin(written["metric"])].reset_index(drop=True)
    pd.testing.assert_frame_equal(rebuilt[written.columns], written, rtol=1e-6, atol=1e-9)


def test_the_tables_begin_with_the_promised_columns():
    tables = analyze(FORMAT_1)
    assert " ".join(tables.runs.columns[:28]) == (
        "run block case protocol response_bytes source valid reason server version suite resumed "
        "request_overhead_bytes response_overhead_bytes handshake_tx_bytes handshake_rx_bytes "
        "handshake_packets round_trips retransmissions duration_s mean_current_a energy_j "
        "handshake_s handshake_j transaction_s transaction_j throughput_bps align_error_s"
    )
    assert " ".join(tables.phases.columns[:7]) == (
        "run phase start_s duration_s charge_c energy_j energy_error_j"
    )
    assert " ".join(tables.summary.columns[:10]) == (
        "case source metric n mean ci_low ci_high median p95 std"
    )


def test_an_invalid_run_is_listed_and_left_out_of_the_statistics():
    tables = analyze(FORMAT_1)
    (invalid,) = tables.runs[~tables.runs["valid"]].to_dict("records")
    assert "browned out" in invalid["reason"]
    counts = tables.summary[tables.summary["metric"] == "energy_j"].set_index("case")["n"]
    assert (counts[invalid["case"]], counts.sum()) == (1, 3)


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("name", "damage", "reason"),
    [
        ("trace.parquet", Path.unlink, "trace.parquet is missing or damaged"),
        ("trace.parquet", flip_a_byte, "trace.parquet is missing or damaged"),
        ("trace.parquet", lambda p: p.write_bytes(p.read_bytes()[:999]), "damaged"),
        ("trace.parquet", lambda p: shutil.copy(p.parents[1] / "0003" / p.name, p), "burst"),
        ("marks.csv", lambda p: p.write_text("time_us,kind\n1,start"), "marks.csv is missing"),
        ("marks.csv", lambda p: p.write_text(p.read_text().rpartition("\n1")[0]), "marks"),
    ],
)
def test_a_damaged_run_costs_only_itself(folder, name, damage, reason):
    damage(folder / "runs" / "0001" / name)
    runs = analyze(folder).runs
    assert reason in runs["reason"][0]
    assert list(runs["valid"]) == [False, False, True, True]


def test_a_run_that_was_never_finished_is_not_there(folder):
    (folder / "runs" / "0004").rename(folder / "runs" / ".0004.partial")
    assert list(analyze(folder).runs["run"]) == [1, 2, 3]


def test_a_campaign_with_no_runs_has_empty_tables(folder):
    shutil.rmtree(folder / "runs")
    analyze(folder).write(folder)
    assert pd.read_csv(folder / "runs.csv").empty
    assert "ci_low" in pd.read_csv(folder / "summary.csv")


def test_a_folder_that_cannot_be_read_says_why(folder):
    (folder / "runs" / "0003" / "outcome.json").write_text("{")
    with pytest.raises(InputError, match=r"0003.outcome\.json is missing or damaged"):
        analyze(folder)
    edit(folder / "campaign.json", format=2)
    with pytest.raises(InputError, match=r"has format 2.*upgrade"):
        analyze(folder)
    (folder / "campaign.json").write_text("[]")
    with pytest.raises(InputError, match=r"campaign\.json is damaged"):
        analyze(folder)


@pytest.mark.parametrize(("name", "written"), [(" =1+1", "' =1+1"), ('a,"b" <i>', 'a,"b" <i>')])
def test_a_cases_name_stays_text(folder, name, written):
    edit(folder / "runs" / "0001" / "outcome.json", case=name)
    tables = analyze(folder)
    tables.write(folder)
    assert tables.runs["case"][0] == name
    assert pd.read_csv(folder / "runs.csv")["case"][0] == written
    assert written in set(pd.read_csv(folder / "summary.csv")["case"])


def change_run(folder, run, settings=(), device=(), rename=()):
    path = folder / "runs" / run
    outcome = json.loads((path / "outcome.json").read_text())
    changed = {k: v for k, v in (outcome["settings"] | dict(settings)).items() if v is not None}
    edit(path / "outcome.json", settings=changed, device=outcome["device"] | dict(device))
    for old, new in dict(rename).items():
        (path / "marks.csv").write_text((path / "marks.csv").read_text().replace(old, new))


def test_the_peak_is_the_highest_sample_of_the_phases():
    run = analyze(FORMAT_1).runs.iloc[2]
    trace = read_trace(FORMAT_1 / "runs" / "0003")
    assert run["mean_current_a"] < run["peak_current_a"] == trace.net_current_a.max()


def test_a_run_that_timed_out_in_its_handshake_is_paid_for_and_has_no_transaction(folder):
    for run in ("0001", "0004"):
        change_run(folder, run, {"loss": 0.2})
    change_run(folder, "0004", device={"responses": 0}, rename={"transaction": "handshake"})
    tables = analyze(folder)
    runs = tables.by_case()["oscore-17"]
    assert runs[["attempted", "delivered"]].to_numpy().tolist() == [[1, 1], [0, 0]]
    assert runs.iloc[1][["transaction_j", "throughput_bps"]].isna().all()
    summary = tables.summary.set_index(["case", "metric"]).loc["oscore-17"]
    assert summary.loc["delivery_rate", "mean"] == 0.5
    assert summary.loc["delivered_j", "mean"] == pytest.approx(runs["energy_j"].sum())
    assert summary.loc["delivered_protocol_j", "mean"] == pytest.approx(runs["protocol_j"].sum())
    assert summary.loc["transaction_j", "n"] == 1


def test_figures_for_a_request_count_the_one_that_failed_and_none_after_it(folder):
    whole = analyze(folder).runs.iloc[0]
    change_run(folder, "0001", {"loss": 0.2, "requests": 10, "request_bytes": 83}, {"responses": 3})
    cut = analyze(folder).runs.iloc[0]
    assert (cut["attempted"], cut["transaction_j"]) == (4, whole["transaction_j"] / 4)
    assert cut["throughput_bps"] == pytest.approx(3 * 800 / whole["transaction_s"])


def test_early_data_has_no_throughput_since_its_wait_is_the_handshakes(folder):
    change_run(folder, "0003", device={"early_data": 1})
    tables = analyze(folder)
    assert list(tables.valid["throughput_bps"].isna()) == [False, True, False]
    assert break_even(tables).empty


def test_a_response_without_a_transaction_is_invalid(folder):
    change_run(folder, "0001", rename={"transaction": "handshake"})
    assert analyze(folder).runs["reason"][0] == "the marks hold no transaction"


def test_the_users_own_firmware_needs_no_protocol_and_no_transaction(folder):
    before = analyze(folder).runs.iloc[0]
    unset = dict.fromkeys(("protocol", "requests", "request_bytes", "response_bytes"))
    change_run(folder, "0001", unset, rename={"transaction": "sensor"})
    tables = analyze(folder)
    run = tables.runs.iloc[0]
    assert run["energy_j"] == before["energy_j"]
    assert run[["handshake_j", "transaction_j", "delivered", "round_trips"]].isna().all()
    assert "phase_j:sensor" in set(tables.summary["metric"])
