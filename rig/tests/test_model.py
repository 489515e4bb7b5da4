"""Modelled energy follows what the client did, and nothing else."""

import time
from collections import Counter

import pytest

from coapjoule_analysis.measure import measure
from coapjoule_analysis.traffic import count_traffic
from coapjoule_rig.virtual.profile import DEFAULT, load_profile
from rig_support import PROTOCOLS, attempt, perform, virtual_station
from wire_relay import DOWN, relayed


def by_phase(raw, quantity="energy_j"):
    found = measure(raw.marks, raw.trace)
    totals = Counter()
    values = found.duration_s if quantity == "duration_s" else found.integrals.energy_j
    for name, value in zip(found.names, values, strict=True):
        totals[name] += value
    return totals


def family(totals, name):
    return sum(value for phase, value in totals.items() if phase.startswith(name))


def changed_profile(tmp_path, old, new):
    text = DEFAULT.read_text()
    assert old in text
    (tmp_path / "profile.toml").write_text(text.replace(old, new))
    return str(tmp_path / "profile.toml")


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_the_same_seed_gives_the_same_joules_on_a_slow_host(station, protocol):
    """The stall is longer than the client's retransmission timer."""
    stalls_s = [3.2]

    def slow(direction, unit):
        if direction == DOWN:
            time.sleep(stalls_s.pop() if stalls_s else 0.02)
        return [(direction, unit)]

    quick = by_phase(perform(station, protocol, seed=5))
    with relayed(station, protocol, slow):
        loaded = by_phase(perform(station, protocol, seed=5))
    assert loaded == pytest.approx(quick, rel=0.01)
    assert by_phase(perform(station, protocol, seed=6)).total() != quick.total()


def test_records_that_arrive_in_pieces_change_neither_bytes_nor_joules(station):
    def in_pieces(direction, record):
        yield direction, record[:3]
        time.sleep(0.01)
        yield direction, record[3:9]
        time.sleep(0.01)
        yield direction, record[9:]

    whole = perform(station, "tls13", seed=5, tickets=True)
    with relayed(station, "tls13", in_pieces):
        split = perform(station, "tls13", seed=5, tickets=True)
    assert count_traffic(split.marks) == count_traffic(whole.marks)
    for name in ("handshake", "transaction", ""):
        assert family(by_phase(split), name) == pytest.approx(
            family(by_phase(whole), name), rel=0.01
        )


@pytest.mark.parametrize("protocol", ["tls12", "tls13", "dtls12"])
def test_a_longer_chain_costs_its_bytes_and_its_signatures(station, protocol):
    short, long = (perform(station, protocol, seed=5, chain_depth=depth) for depth in (1, 3))
    extra_bytes = [count_traffic(raw.marks).handshake_rx_bytes for raw in (short, long)]
    assert 2 * 750 < extra_bytes[1] - extra_bytes[0] < 2 * 950
    short_s, long_s = (
        by_phase(raw, "duration_s")["handshake.certificate"] for raw in (short, long)
    )
    assert long_s - short_s == pytest.approx(2 * 2.6e6 * 1.7 / 240e6, rel=0.001)
    assert family(by_phase(long), "handshake") > family(by_phase(short), "handshake") + 0.005


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_a_larger_response_costs_more(station, protocol):
    costs = [
        family(by_phase(perform(station, protocol, seed=5, response_bytes=size)), "transaction")
        for size in (17, 1000, 3000)
    ]
    assert costs[0] * 1.02 < costs[1] < costs[2] / 2


def test_a_slower_cpu_takes_longer_over_the_same_operations(station):
    fast_s, slow_s = (
        by_phase(perform(station, "tls13", cpu_mhz=mhz), "duration_s")["handshake.certificate"]
        for mhz in (240, 80)
    )
    assert slow_s / fast_s == pytest.approx(3, rel=0.001)


def test_over_tcp_a_board_that_computes_past_its_time_out_is_no_valid_run(station):
    assert "timeout_s" in attempt(station, "tls12", cpu_mhz=80, timeout_s=0.1).outcome.reason
    perform(station, "tls12", cpu_mhz=80, timeout_s=0.5)


def test_an_operation_without_a_price_is_not_free(server, tmp_path):
    profile = changed_profile(tmp_path, "[operations.ecdh]", "[operations.unused]")
    with virtual_station(server, profile=profile) as (_, station):
        assert "no cost for ecdh of size 256" in attempt(station, "tls13").outcome.reason
        perform(station, "coap")


def test_the_boards_heap_is_a_real_limit(server, tmp_path):
    profile = changed_profile(tmp_path, "heap_bytes = 100_000", "heap_bytes = 12_000")
    with virtual_station(server, profile=profile) as (_, station):
        assert "out of memory" in attempt(station, "tls13").outcome.reason
        assert 0 < perform(station, "oscore").outcome.device["peak_heap_bytes"] < 12_000


def test_an_answer_that_misses_the_hold_waits_for_a_beacon(server, tmp_path):
    profile = changed_profile(tmp_path, "round_trip_s = 0.006", "round_trip_s = 0.1")
    with virtual_station(server, profile=profile) as (_, station):

        def waiting(power_save):
            raw = perform(station, "coap", seed=5, requests=20, power_save=power_save)
            return [by_phase(raw, kind)["transaction.wait"] for kind in ("duration_s", "energy_j")]

        (awake_s, awake_j), (dozing_s, dozing_j) = waiting("none"), waiting("min_modem")
    assert dozing_s > awake_s * 1.2
    assert dozing_j / dozing_s < 0.7 * awake_j / awake_s


def test_every_figure_of_the_default_profile_has_its_source():
    profile = load_profile()
    tables = [value for _, value in profile if hasattr(value, "source")]
    assert len(tables) == 7
    assert all(len(table.source) > 7 for table in [*tables, *profile.operations.values()])
