import numpy as np
import pytest
from scipy import stats

from coapjoule_analysis import costs, quality
from coapjoule_analysis.battery import Usage, life
from coapjoule_analysis.differences import (
    differences,
    neighbours,
    paired,
    proportional,
    runs_needed,
    unpaired,
)
from coapjoule_analysis.errors import InputError
from made_up import case, tables

DRAWS = [lambda rng, n: rng.normal(10, 1, n), lambda rng, n: rng.lognormal(0, 0.5, n)]


@pytest.mark.parametrize("draw", DRAWS)
@pytest.mark.parametrize("test", [paired, unpaired, proportional])
def test_a_case_is_seldom_called_different_from_itself(draw, test):
    rng = np.random.default_rng(1)
    assert 30 <= sum(test(draw(rng, 20), draw(rng, 20)).different for _ in range(1000)) <= 70


@pytest.mark.parametrize("draw", DRAWS)
def test_nor_is_any_of_many_pairs(draw):
    rng = np.random.default_rng(1)
    campaigns = ([draw(rng, 20) for _ in range(5)] for _ in range(400))
    wrong = [
        any(paired(cases[a], cases[b], 10).different for a in range(5) for b in range(a))
        for cases in campaigns
    ]
    assert np.mean(wrong) <= 0.07


@pytest.mark.parametrize("draw", DRAWS)
@pytest.mark.parametrize("runs", [5, 20])
@pytest.mark.parametrize("factor", [0.02, 1.1, 70])
def test_a_proportional_interval_covers_the_true_factor(draw, runs, factor):
    rng = np.random.default_rng(1)
    covered = 0
    for _ in range(1000):
        old = draw(rng, runs)
        found = proportional(factor * draw(rng, runs), old)
        assert found.ci_low > -old.mean()
        covered += found.ci_low <= (factor - 1) * old.mean() <= found.ci_high
    assert 920 <= covered <= 980


def test_the_tests_agree_with_scipys():
    a, b = np.random.default_rng(1).normal([[10], [9]], [[1], [3]], (2, 12))
    for ours, theirs in (
        (paired(a, b), stats.ttest_rel(a, b)),
        (unpaired(a, b[:7]), stats.ttest_ind(a, b[:7], equal_var=False)),
    ):
        expected = (theirs.pvalue, *theirs.confidence_interval())
        assert (ours.p_value, ours.ci_low, ours.ci_high) == pytest.approx(expected)


def test_the_detectable_difference_and_the_runs_needed_have_their_power():
    rng = np.random.default_rng(1)
    gaps = stats.zscore(rng.normal(size=20), ddof=1)
    found = paired(10 + gaps, np.full(20, 10.0), tests=6)
    assert found.runs_to_halve == runs_needed(20, found.detectable, found.detectable / 2, 6)
    for runs, gap in ((20, found.detectable), (found.runs_to_halve, found.detectable / 2)):
        seen = [paired(rng.normal(gap, 1, runs), np.zeros(runs), 6).different for _ in range(500)]
        assert 0.74 <= np.mean(seen) <= 0.86


def test_pairing_by_block_sees_through_drift_and_follows_a_retry():
    drift = np.linspace(1, 2, 20)
    blocks = [*range(2, 21), 1]  # The first block's run of this case was made last.
    made = tables(
        case("a", phases={"boot": drift}),
        case("b", phases={"boot": np.roll(drift, -1) + 0.01}, run={"block": blocks}),
        noise=1e-3,
    )
    (row,) = differences(made).to_dict("records")
    assert (row["n"], row["different"]) == (20, True)
    assert row["ci_low"] < 0.01 < row["ci_high"] < 0.012


def test_equal_cases_have_no_detectable_difference_and_all_pairs_are_counted():
    made = tables(*map(case, "abcd"))
    rows = neighbours(made).to_dict("records")
    assert [(row["tests"], row["different"]) for row in rows] == [(6, False)] * 3
    assert len(differences(made, "phase_j:boot")) == 6
    with pytest.raises(InputError, match="no case 'z'"):
        differences(made, pairs=[("a", "z")])
    with pytest.raises(InputError, match="no metric"):
        differences(made, "suite")


def test_figures_without_spread_differ_only_if_they_are_unequal():
    assert not paired(np.full(5, 0.1 + 0.2), np.full(5, 0.3)).different
    assert not unpaired(np.zeros(5), np.zeros(5)).different
    assert not proportional(np.zeros(5), np.zeros(5)).different
    assert not proportional(np.full(5, 0.1 + 0.2), np.full(5, 0.3)).different
    assert proportional(np.full(5, 421.0), np.full(5, 420.0)).different
    assert paired(np.full(5, 421.0), np.full(5, 420.0)).different
    assert not paired(np.array([9.0]), np.array([1.0])).different


def test_security_is_priced_against_the_control_that_does_the_same():
    secured = {"boot": 0.9, "handshake": 0.05, "transaction": 0.03}
    made = tables(
        case("awake", power_save="none"),
        case("large", response_bytes=900, mtu=1280),
        case("udp", mtu=1280),
        case("tcp", "coap-tcp"),
        case("dtls", "dtls12", phases=secured, mtu=512),
        case("tls", "tls13"),
        case("lossy", "oscore", loss=0.1),
        case("in blocks", "oscore", response_bytes=900, mtu=512),
        case("tls awake", "tls13", power_save="none"),
    )
    assert costs.controls(made) == {"dtls": "udp", "tls": "tcp", "tls awake": "awake"}
    cost = costs.security_cost(made).iloc[0]
    assert cost["ci_low"] < 0.05 < cost["ci_high"] < 0.051
    (even,) = costs.break_even(made).to_dict("records")
    assert 1.6 < even["ci_low"] < 0.05 / 0.03 < even["ci_high"] < 1.7


def test_a_control_on_another_host_is_no_control():
    made = tables(
        case("near", uri="coap://192.0.2.1/r"),
        case("far", uri="coap://far.example/r"),
        case("secured", "dtls12", uri="coaps://far.example:5690/r"),
        case("elsewhere", "dtls12", uri="coaps://other.example/r"),
        runs=2,
    )
    assert costs.controls(made) == {"secured": "far"}


def test_runs_in_another_power_save_mode_are_not_pooled():
    made = tables(case("a", run={"power_save": ["none"] * 2 + ["min_modem"] * 18}))
    assert list(made.runs["valid"]) == [False] * 2 + [True] * 18
    assert "power_save none" in made.runs["reason"][0]
    assert made.summary["n"][0] == 18


def test_an_outlier_is_warned_of_and_dropped_only_on_request():
    spiked = {"transaction": [0.1] * 19 + [0.2]}
    made = tables(case("a", phases=spiked), case("b"), case("lossy", phases=spiked, loss=0.1))
    assert made.runs["valid"].all()
    assert list(quality.spread_warnings(made)["runs"]) == [[58], [60]]
    cleaned = made.without_outliers(3)
    assert list(cleaned.outliers["run"]) == [58]
    assert "outlier" in cleaned.runs["reason"][57]
    assert (made.summary["n"][0], cleaned.summary["n"][0]) == (20, 19)
    with pytest.raises(InputError, match="z-score"):
        made.without_outliers(float("nan"))


def test_the_meters_accuracy_is_stated_apart():
    plain = tables(case("a"), noise=0)
    assert quality.meter_accuracy(plain).empty
    assert "states no accuracy" in quality.accuracy_note(plain)
    made = tables(case("a"), noise=0, bench={"meter": {"gain_error": 0.01, "offset_error_a": 2e-3}})
    assert quality.meter_accuracy(made)["relative"][0] == pytest.approx(0.03)
    assert "up to 3 %" in quality.accuracy_note(made)
    assert made.summary.equals(plain.summary)


def test_with_loss_and_no_failure_seen_a_run_may_still_time_out():
    made = tables(case("a", loss=0.1, confirmable=False, timeout_s=10), noise=0)
    summary = made.summary.set_index("metric")
    failing = 1 - 0.025 ** (1 / 20)
    assert summary.loc["delivery_rate", "ci_low"] == pytest.approx(1 - failing)
    run_j = 0.33 + failing * 10 * 0.33
    assert summary.loc["energy_j", "ci_high"] == pytest.approx(run_j, rel=0.05)
    assert summary.loc["delivered_j", "ci_high"] == pytest.approx(run_j / (1 - failing), rel=0.05)
    (found,) = life(made, Usage(60, 7200)).to_dict("records")
    assert found["life_low_s"] / found["life_s"] == pytest.approx(0.33 / run_j, rel=0.05)
