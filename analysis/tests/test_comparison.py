import numpy as np
import pytest
from scipy import stats

from coapjoule_analysis.comparison import compare, runs_to_show
from coapjoule_analysis.differences import proportional, unpaired
from coapjoule_analysis.errors import InputError
from made_up import case, tables

PHASES = {"boot": 0.3, "handshake.certificate": 0.01, "transaction": 0.03}


def campaign(factor=1.0, seed=1, **options):
    phases = PHASES | {"handshake.certificate": 0.01 * factor}
    return tables(case("a", phases=phases), case("b", phases=PHASES), seed=seed, **options)


def regressions(*campaigns, **options):
    return compare(*campaigns, **options).regressions[["case", "metric"]].to_numpy().tolist()


def test_a_phase_that_rose_is_found_though_the_run_hides_it():
    assert regressions(campaign(), campaign(1.1, 2)) == [["a", "phase_j:handshake.certificate"]]


def test_a_rise_must_be_both_significant_and_over_the_limit():
    old = campaign()
    assert regressions(old, campaign(0.5, 2)) == []
    assert regressions(old, campaign(1.1, 2), fail_over=0.15) == []
    noisy = compare(campaign(runs=3, noise=0.2), campaign(1.1, 2, runs=3, noise=0.2))
    assert (noisy.figures["relative"] > 0.05).any()
    assert noisy.regressions.empty


@pytest.mark.parametrize(("interval_s", "regression"), [(1e-4, True), (1e-3, False)])
def test_at_another_sample_rate_a_rise_must_exceed_the_timing_error(interval_s, regression):
    def made(joules, sampled_s):
        phases = {"boot": 0.3, "tiny": joules}
        return tables(case("a", phases=phases), runs=5, meter={"interval_s": sampled_s})

    tiny = compare(made(1e-6, 1e-4), made(1.5e-6, interval_s)).figures.iloc[-1]
    assert (tiny["phase"], tiny["different"], tiny["regression"]) == ("tiny", True, regression)


def test_the_same_build_seldom_fails_however_many_figures_it_has():
    campaigns = [campaign(seed=seed, runs=5, noise=0.2) for seed in range(8)]
    pairs = [(old, new) for place, old in enumerate(campaigns) for new in campaigns[:place]]
    assert np.mean([bool(regressions(*pair, fail_over=0)) for pair in pairs]) <= 0.07


def test_delivering_less_for_the_same_energy_is_a_regression():
    old, new = (
        tables(case("a", loss=0.2, run={"delivered": d}), runs=40) for d in (1, [0, 1] * 20)
    )
    assert regressions(old, new) == [["a", "delivered_j"], ["a", "loss_rate"]]


def test_delivering_nothing_any_more_is_a_regression():
    old, new = (tables(case("a", loss=0.2, run={"delivered": d})) for d in (1, 0))
    assert regressions(old, new) == [["a", "loss_rate"]]


def test_a_primitive_that_is_many_times_slower_is_found_in_a_few_noisy_runs():
    times_s = np.array([0.6, 0.8, 1.0, 1.2, 1.4]) * 1e-4

    def made(factor):
        run = {"operation_s": factor * times_s}
        cases = (case(f"p{n}", None, primitive="p256-keygen", run=run) for n in range(50))
        return tables(*cases, runs=5, metered=False)

    assert len(regressions(made(1), made(70))) == 50
    faster = compare(made(70), made(1)).figures
    assert faster["different"].all()
    assert (faster["ci_low"] > -faster["old"]).all()


@pytest.mark.parametrize(
    ("metric", "judge"), [("operation_s", proportional), ("energy_j", unpaired)]
)
def test_the_runs_that_are_advised_show_the_rise_four_times_in_five(metric, judge):
    rng = np.random.default_rng(1)
    first = 1 + 0.3 * stats.zscore(np.arange(5), ddof=1)
    figure = judge(first, first, 20)._asdict() | {"metric": metric, "old": 1}
    runs = runs_to_show(figure, 0.1)
    spread = 0.33 if judge is proportional else 0.3
    seen = [
        judge(rng.normal(1.1, spread, runs), rng.normal(1, 0.3, runs), 20).different
        for _ in range(500)
    ]
    assert 0.74 <= np.mean(seen) <= 0.86


def test_without_energy_times_are_compared():
    found = compare(campaign(), campaign(1.1, 2, metered=False))
    assert (found.unit, list(found.regressions["metric"])) == (
        "s",
        ["phase_s:handshake.certificate"],
    )
    assert "duration_s" not in set(found.figures["metric"])


def test_what_only_one_has_and_what_differs_is_listed():
    def made(phase, other, build, zero_a, cpu_mhz):
        return tables(
            case("a", None, phases={"boot": 0.3, phase: 0.01}, cpu_mhz=cpu_mhz),
            case(other, None),
            device={"build": build},
            meter={"zero_a": zero_a},
            runs=3,
        )

    found = compare(made("read", "x", "1f", 1e-4, 80), made("send", "y", "2e", 2e-4, 160))
    assert found.unmatched[["case", "phase", "only_in"]].to_numpy().tolist() == [
        ["x", "", "old"],
        ["y", "", "new"],
        ["a", "read", "old"],
        ["a", "send", "new"],
    ]
    assert found.changes.to_numpy().tolist() == [
        ["device.build", "1f", "2e", []],
        ["case.cpu_mhz", "80", "160", ["a"]],
    ]


def test_a_profile_that_only_one_has_is_one_change():
    old, new = (campaign(runs=2, profile=p) for p in ({"boot_s": 1, "idle_a": 2}, None))
    assert compare(old, new).changes.to_numpy().tolist() == [["profile", "given", "", []]]


def test_what_cannot_be_compared_is_refused():
    old = campaign(runs=2)
    with pytest.raises(InputError, match="old campaign is measured and the new one is modelled"):
        compare(old, campaign(runs=2, source="modelled"))
    for new in (campaign(runs=1), tables(case("z"), runs=2)):
        with pytest.raises(InputError, match="no case has at least 2 valid runs in both"):
            compare(old, new)
