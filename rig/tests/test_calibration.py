"""A campaign on a board that differs from the default profile, and the fit that must find it."""

import tomllib
from pathlib import Path

import pytest
import tomli_w

from coapjoule_analysis.errors import InputError
from coapjoule_rig.bench import Bench, VirtualSettings, load_bench
from coapjoule_rig.calibration import calibrate
from coapjoule_rig.plan import Plan
from coapjoule_rig.runner import run_campaign
from coapjoule_rig.virtual.profile import DEFAULT, load_profile
from rig_support import assert_clear_error, coapjoule, lend_server, make_case, make_plan

SEEN = [
    make_case("coap", start="fast"),
    make_case("oscore", start="cold", requests=5),
    make_case("tls12", start="fast"),
    make_case("tls13", start="cold"),
    make_case("dtls12", start="fast"),
    make_case("dtls12", name="psk", start="fast", credentials="psk", cipher="aes128-cbc"),
]
UNSEEN = [
    make_case("tls13", start="fast", credentials="ecdsa256", chain_depth=2),
    make_case("dtls12", start="connected", response_bytes=3000),
]


def other_board():
    profile = tomllib.loads(DEFAULT.read_text(encoding="utf-8"))
    profile["supply"] |= {"receive_a": 0.125, "transmit_a": 0.24, "sleep_a": 25e-6}
    profile["cpu"]["cycles_per_instruction"] = 2.6
    for state, scale in (("idle_a", 1.2), ("busy_a", 1.35)):
        profile["cpu"][state] = {mhz: a * scale for mhz, a in profile["cpu"][state].items()}
    profile["boot"] |= {"duration_s": 0.11, "current_a": 0.055}
    profile["wifi"] |= {"start_s": 0.05, "scan_s": 0.3, "associate_s": 0.25, "dhcp_s": 0.4}
    profile["radio"] |= {"round_trip_s": 0.011, "spread": 0.05}
    profile["software"] |= {"step": 40_000, "packet": 90_000}
    profile["operations"]["rsa_verify"]["by_size"]["2048"] *= 1.5
    return profile


def campaign(server, cases, profile, folder):
    with pytest.MonkeyPatch.context() as patch:
        lend_server(patch, server)
        bench = Bench(virtual=VirtualSettings(profile=str(profile)))
        return run_campaign(Plan(name="test", runs=4, case=cases), bench, folder)


@pytest.fixture(scope="module")
def afternoon(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibration")
    (folder / "board.toml").write_text(tomli_w.dumps(other_board()), encoding="utf-8")
    campaign(server, SEEN, folder / "board.toml", folder / "seen")
    finished = coapjoule("calibrate", folder / "seen")
    assert finished.returncode == 0, finished.stderr
    return folder, finished.stdout


def test_cases_left_out_of_the_fit_are_predicted_within_5_percent(afternoon):
    folder, printed = afternoon
    errors = calibrate(folder / "seen").errors
    assert list(errors["case"]) == [case.name for case in SEEN]
    assert errors[["energy_error", "protocol_error"]].abs().max().max() < 0.05
    assert f"Worst error: {errors['energy_error'].abs().max():.1%} of a run" in printed
    assert "run, modelled" in printed
    assert "psk [S]" in printed


def test_the_fit_finds_the_boards_own_figures(afternoon):
    fitted = load_profile(afternoon[0] / "seen" / "profile.toml")
    assert fitted.supply.receive_a == pytest.approx(0.125, rel=0.03)
    assert fitted.cpu.currents(240) == pytest.approx((0.036, 0.06615), rel=0.05)
    assert fitted.radio.round_trip_s == pytest.approx(0.011, rel=0.05)
    assert fitted.supply.sleep_a == pytest.approx(25e-6, rel=0.1)
    assert "modelled campaign seen" in fitted.supply.source


def test_the_virtual_bench_then_predicts_cases_that_the_campaign_never_had(afternoon, server):
    folder, _ = afternoon
    true, predicted, uncalibrated = (
        campaign(server, UNSEEN, profile, folder / name).runs.groupby("case")
        for name, profile in (
            ("true", folder / "board.toml"),
            ("predicted", folder / "seen" / "profile.toml"),
            ("uncalibrated", DEFAULT),
        )
    )
    for metric in ("energy_j", "protocol_j"):
        assert (predicted[metric].mean() / true[metric].mean() - 1).abs().max() < 0.05
        assert (uncalibrated[metric].mean() / true[metric].mean() - 1).abs().min() > 0.15


def test_a_prediction_with_no_example_behind_it_is_pointed_out(afternoon, server):
    folder, _ = afternoon
    campaign(server, SEEN[:2], folder / "board.toml", folder / "two")
    assert list(calibrate(folder / "two").errors["unseen"]) == ["start = fast", "start = cold"]


def test_a_campaign_that_cannot_serve_is_refused(server, tmp_path, monkeypatch):
    lend_server(monkeypatch, server)
    run_campaign(make_plan("coap"), load_bench("host"), tmp_path / "host")
    with pytest.raises(InputError, match="needs a campaign with a meter"):
        calibrate(tmp_path / "host")
    run_campaign(make_plan("coap"), load_bench("virtual"), tmp_path / "one")
    with pytest.raises(InputError, match="one must be left out"):
        calibrate(tmp_path / "one")
    assert_clear_error(coapjoule("calibrate", tmp_path, "--out", Path(__file__)), 2, "exists")
