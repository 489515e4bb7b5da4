import math

import numpy as np
import pandas as pd
import pytest

from coapjoule_analysis.statistics import mean_of, rate_of, summarise
from coapjoule_analysis.summary import delivery, further_loss


@pytest.mark.parametrize(
    ("draw", "mean", "median"),
    [
        (lambda rng, n: rng.normal(10, 1, n), 10, 10),
        (lambda rng, n: rng.lognormal(0, 0.5, n), math.exp(0.125), 1),
    ],
)
@pytest.mark.parametrize("n", [5, 20])
def test_the_intervals_cover_the_mean_and_the_median(draw, mean, median, n):
    rng = np.random.default_rng(1)
    summaries = [summarise(draw(rng, n)) for _ in range(1000)]
    assert 920 <= sum(s.ci_low <= mean <= s.ci_high for s in summaries) <= 980
    assert 920 <= sum(s.median_low <= median <= s.median_high for s in summaries) <= 980


def test_the_interval_covers_p95_from_its_least_number_of_runs():
    rng = np.random.default_rng(1)
    summaries = [summarise(rng.lognormal(0, 0.5, 60)) for _ in range(600)]
    p95 = math.exp(0.5 * 1.6449)
    assert 0.92 <= np.mean([s.p95_low <= p95 <= s.p95_high for s in summaries]) <= 0.98


def test_a_rate_has_clopper_and_pearsons_interval_even_with_no_failure():
    ones = np.ones(20)
    assert rate_of(ones, ones) == pytest.approx((1, 0.025 ** (1 / 20), 1))
    assert rate_of(0 * ones, ones) == pytest.approx((0, 0, 1 - 0.025 ** (1 / 20)))
    half = np.arange(20) % 2.0
    assert rate_of(half, ones) == pytest.approx((0.5, 0.272, 0.728), abs=1e-3)


def test_requests_that_fail_together_count_as_one_run():
    half, hundred = np.arange(20) % 2.0, np.full(20, 100.0)
    assert rate_of(100 * half, hundred) == pytest.approx(rate_of(half, np.ones(20)))
    assert rate_of(49 + 2 * half, hundred).low > 0.47


def lossy_runs(rng, count, loss, confirmable):
    """One request, with RFC 7252's repeats or a timeout of 120 s. Waiting draws 0.1 W."""
    lost = np.minimum(rng.geometric((1 - loss) ** 2, count) - 1, 5)
    wait_s = rng.uniform(2, 3, count) * (2.0**lost - 1) if confirmable else 120.0 * (lost > 0)
    exchange_s = rng.normal(0.007, 0.001, count)
    joules = 0.33 * exchange_s + 0.1 * wait_s
    return {
        **{"protocol_s": exchange_s + wait_s, "protocol_j": joules, "protocol_c": joules / 3.3},
        "energy_j": joules + rng.normal(0.08, 0.002, count),
        "delivered": 1.0 * (lost < (5 if confirmable else 1)),
        **{"loss": loss, "confirmable": confirmable, "requests": 1, "handshake_s": 0},
        **{"retransmit_s": 2, "server_retransmit_s": None, "timeout_s": 120},
    }


@pytest.mark.parametrize(("loss", "confirmable"), [(0.05, True), (0.2, True), (0.01, False)])
def test_with_loss_the_intervals_allow_for_runs_that_were_not_met(loss, confirmable):
    rng = np.random.default_rng(1)
    many = lossy_runs(rng, 1_000_000, loss, confirmable)
    run_j = many["energy_j"].mean()
    covered = []
    for _ in range(150):
        runs = pd.DataFrame(lossy_runs(rng, 20, loss, confirmable))
        further = further_loss(runs)
        run = mean_of(runs["energy_j"].to_numpy(), further["energy_j"])
        each = delivery(runs, further)["delivered_j"]
        each_j = run_j / many["delivered"].mean()
        covered.append((run.low <= run_j <= run.high, each.ci_low <= each_j <= each.ci_high))
    assert min(np.mean(covered, axis=0)) >= 0.92


def test_one_more_run_among_runs_that_cost_nothing_has_clopper_and_pearsons_bound():
    assert mean_of(np.zeros(20), further=1).high == pytest.approx(1 - 0.025 ** (1 / 20), rel=0.05)


def test_few_runs_get_students_interval():
    summary = summarise(np.array([9.0, 10.0, 11.0]))
    assert summary[:5] == pytest.approx((3, 10, 10 - 2.4841, 10 + 2.4841, 10), abs=1e-4)
    assert summary.std == 1


def test_what_cannot_be_told_is_left_empty():
    assert all(map(math.isnan, summarise(np.array([]))[1:]))
    one = summarise(np.array([2.0]))
    assert (one.mean, math.isnan(one.ci_low), math.isnan(one.std)) == (2, True, True)
    assert math.isnan(summarise(np.arange(59.0)).p95)
    assert summarise(np.arange(101.0)).p95 == 95


def test_a_constant_has_no_width_and_a_rare_event_a_finite_one():
    assert summarise(np.full(20, 1336.0))[1:4] == (1336, 1336, 1336)
    rare = summarise(np.array([0.0] * 19 + [1.0]))
    assert rare.ci_low == 0
    assert 0.05 < rare.ci_high < 0.2


def test_one_outlier_does_not_push_the_interval_beyond_every_run():
    summary = summarise(np.append(np.linspace(1.000, 1.001, 19), 2.0))
    assert 1 <= summary.ci_low < summary.mean < summary.ci_high <= 2
