"""The virtual bench in lockstep: what loss and delay cost, and that the host has no say in it."""

import time

import pytest

from coapjoule_analysis.measure import measure
from coapjoule_analysis.traffic import count_traffic
from coapjoule_rig.bench import Bench, HostSettings
from coapjoule_rig.credentials import Credentials
from coapjoule_rig.equipment import open_equipment
from coapjoule_rig.network.conductor import Conductor
from coapjoule_rig.network.datagram_relay import DatagramRelay
from coapjoule_rig.network.passage import DOWN, UP, Conditions
from coapjoule_rig.plan import PlannedRun
from coapjoule_rig.servers.service import ServerError
from coapjoule_rig.station import Station
from coapjoule_rig.virtual.profile import load_profile
from network_support import datagrams, disturbed, values, waits
from rig_support import attempt, make_case, perform, true_run_j
from wire_relay import relayed

RADIO = load_profile().radio
SUPPLY = load_profile().supply
BEACON_WAIT_S = RADIO.beacon_interval_s + RADIO.beacon_s


def energy_j(raw):
    return measure(raw.marks, raw.trace).integrals.energy_j.sum()


@pytest.mark.parametrize("protocol", ["coap", "oscore", "dtls12", "tls13"])
def test_a_relay_with_nothing_to_do_changes_no_time(station, protocol):
    direct = perform(station, protocol, seed=5)
    passed_on = disturbed(station, protocol, metering="normal")
    assert "relay" not in direct.outcome.server
    assert passed_on.outcome.server["relay"]["up"]["bytes"] == sum(values(direct, "net.send"))
    assert [m.time_s for m in passed_on.marks] == pytest.approx(
        [m.time_s for m in direct.marks], abs=2e-5
    )


@pytest.mark.parametrize("protocol", ["oscore", "dtls12", "dtls13", "edhoc"])
def test_the_same_seed_gives_the_same_run_on_a_slow_host(station, monkeypatch, protocol):
    """The timers are shorter than the stalls."""
    fields = {"loss": 0.3, "delay_s": 0.005, "retransmit_s": 0.1, "max_retransmit": 8, "seed": 4}
    fields |= {"server_retransmit_s": 0.1} if protocol.startswith("dtls") else {}
    quick = perform(station, protocol, requests=3, **fields)
    deliver, stalls_s = DatagramRelay.deliver, [0.25, 0.25]

    def deliver_late(relay, parcel):
        time.sleep(stalls_s.pop() if stalls_s else 0)
        deliver(relay, parcel)

    monkeypatch.setattr(DatagramRelay, "deliver", deliver_late)
    slow = perform(station, protocol, requests=3, **fields)
    assert count_traffic(quick.marks).retransmissions > 0
    assert slow.marks == quick.marks
    assert slow.outcome.server["relay"] == quick.outcome.server["relay"]
    assert energy_j(slow) == pytest.approx(energy_j(quick), rel=1e-9)


@pytest.mark.parametrize("protocol", ["dtls12", "dtls13"])
def test_a_slow_host_does_not_fire_the_servers_timer_without_the_relay(station, protocol):
    def stall(direction, datagram):
        time.sleep(0.25 if direction == UP else 0)
        return [(direction, datagram)]

    fields = {"credentials": "psk", "cookie": False, "server_retransmit_s": 0.1}
    with relayed(station, protocol, stall):
        server = perform(station, protocol, **fields).outcome.server
    assert (server.get("relay"), server["retransmissions"]) == (None, 0)


def test_as_many_datagrams_are_lost_as_was_asked(station):
    fields = {"loss": 0.2, "requests": 200, "max_retransmit": 8, "timeout_s": 600}
    raw = disturbed(station, "coap", retransmit_s=0.5, **fields)
    assert raw.outcome.reason == ""
    relay = raw.outcome.server["relay"]
    for direction in (UP, DOWN):
        assert relay[direction]["lost"] / datagrams(raw, direction) == pytest.approx(0.2, abs=0.08)
    lost = relay[UP]["lost"] + relay[DOWN]["lost"]
    assert count_traffic(raw.marks).retransmissions == lost
    assert sum(not by_data for _, by_data in waits(raw)) == lost
    assert len(values(raw, "net.send")) == datagrams(raw, UP)
    assert raw.outcome.server["requests"] == raw.outcome.device["responses"] == 200


def test_a_lost_request_costs_its_airtime_and_a_doze(station):
    clean = disturbed(station, "coap", metering="normal")
    lossy = disturbed(station, "coap", [(UP, 0)], metering="normal")
    truth = station.equipment.virtual_board.truths[-1]
    (timer_s, by_data), _ = waits(lossy)
    assert 2 <= timer_s <= 3.001
    assert not by_data
    assert energy_j(lossy) == pytest.approx(true_run_j(truth, lossy.marks), rel=0.002)

    idle_a = load_profile().cpu.currents(240)[0]
    listening_s = RADIO.hold_s + RADIO.beacon_s * timer_s / RADIO.beacon_interval_s
    expected_j = 3.3 * (idle_a * timer_s + (SUPPLY.receive_a - idle_a) * listening_s)
    assert energy_j(lossy) - energy_j(clean) == pytest.approx(expected_j, rel=0.02)

    first_s = truth.performance.mark_times_s[[m.name for m in lossy.marks].index("net.send")]
    sending_s = first_s + RADIO.access_s
    on_air_a = truth.performance.current.means([sending_s, sending_s + RADIO.frame_s])[0]
    assert on_air_a >= SUPPLY.transmit_a - 1e-9


def test_a_run_that_gives_up_is_valid_and_pays_for_every_wait(station):
    raw = disturbed(station, "coap", [(UP, n) for n in range(5)], loss=0.01, timeout_s=120)
    assert (raw.outcome.reason, raw.outcome.device["responses"]) == ("", 0)
    first_s, *later_s = (duration_s for duration_s, _ in waits(raw))
    assert later_s == pytest.approx([first_s * 2**n for n in (1, 2, 3, 4)], abs=0.02)


def test_the_servers_timer_ends_a_wait_at_the_next_beacon(station):
    """The server's flight is lost, and its timer is the shorter one."""
    raw = disturbed(station, "dtls12", [(DOWN, 1)], retransmit_s=10, server_retransmit_s=1)
    assert raw.outcome.reason == ""
    assert raw.outcome.server["retransmissions"] == 1
    assert all(by_data for _, by_data in waits(raw))
    assert 0.99 < max(waits(raw))[0] < 1.02 + BEACON_WAIT_S


@pytest.mark.parametrize(
    ("protocol", "round_trips"), [("coap", 1), ("dtls12", 4), ("coap-tcp", 2), ("tls13", 3)]
)
def test_delay_is_paid_twice_for_each_round_trip(station, protocol, round_trips):
    def waiting_s(delay_s, power_save):
        raw = perform(station, protocol, seed=5, delay_s=delay_s, power_save=power_save)
        assert count_traffic(raw.marks).retransmissions == 0
        return sum(duration_s for duration_s, _ in waits(raw))

    awake_s = waiting_s(0.3, "none")
    assert awake_s - waiting_s(0, "none") == pytest.approx(0.6 * round_trips, abs=0.003)
    assert 0 < waiting_s(0.3, "min_modem") - awake_s < round_trips * BEACON_WAIT_S


def test_a_delay_beyond_the_timer_repeats_a_request_that_was_not_lost(station):
    raw = perform(station, "coap", delay_s=0.8, retransmit_s=1)
    assert count_traffic(raw.marks).retransmissions == 1
    assert raw.outcome.server["requests"] == 1


@pytest.mark.parametrize("protocol", ["coap", "coap-tcp"])
def test_a_delay_beyond_the_time_out_is_no_valid_run(station, protocol):
    assert "time" in attempt(station, protocol, delay_s=1, timeout_s=1.5).outcome.reason


def test_a_time_out_with_nothing_lost_does_not_pass_for_loss(station):
    raw = disturbed(station, "coap", loss=1e-9, delay_s=1, timeout_s=1.5)
    assert "although the relay lost nothing" in raw.outcome.reason


def test_a_board_that_computes_past_its_time_out_gives_up(station):
    assert (
        attempt(station, "dtls12", cpu_mhz=80, timeout_s=0.1).outcome.device["status"] == "timeout"
    )
    perform(station, "dtls12", cpu_mhz=80, timeout_s=2)


def test_a_datagram_beyond_the_mtu_makes_the_run_invalid(station):
    run = PlannedRun(1, 1, make_case("coap", response_bytes=400, loss=0.01), 1)
    reason = station.perform(run, "exchange", "off", Conditions(mtu=300)).outcome.reason
    assert reason == "the server sent a datagram of 400 bytes, beyond the mtu of 300"


def test_a_server_that_fails_in_lockstep_spoils_only_that_run(station, monkeypatch):
    def fail(*_):
        raise ServerError("the server has exited")

    with monkeypatch.context() as patch:
        patch.setattr(station.servers.californium, "advance", fail)
        assert disturbed(station, "dtls12", loss=0.01).outcome.reason == "the server has exited"
        patch.setattr(station.servers, "restart", lambda: None)
        perform(station, "coap")
    assert disturbed(station, "dtls12").outcome.reason == ""


def test_a_board_that_crashes_in_lockstep_spoils_only_that_run(station):
    station.equipment.virtual_board.faults.append("panic")
    assert disturbed(station, "coap", loss=0.01).outcome.reason == "the board panicked"
    assert disturbed(station, "coap").outcome.reason == ""


def test_a_conductor_that_hangs_up_does_not_pass_for_loss(station, monkeypatch):
    monkeypatch.setattr(Conductor, "conduct", lambda *_: None)
    assert "lost touch" in disturbed(station, "coap", loss=0.01, timeout_s=0.1).outcome.reason


@pytest.mark.parametrize("confirmable", [True, False])
def test_a_relay_that_the_board_cannot_reach_does_not_pass_for_loss(
    station, monkeypatch, confirmable
):
    monkeypatch.setattr(DatagramRelay, "take", lambda _, port: port.recv(2048)[:0])
    with open_equipment(Bench(host=HostSettings())) as equipment:
        equipment.switch_on()
        host = Station(equipment, station.servers, Credentials(), "127.0.0.1")
        raw = disturbed(host, "coap", loss=0.1, timeout_s=0.1, confirmable=confirmable)
    assert "firewall" in raw.outcome.reason


def test_the_host_bench_waits_in_real_time(station):
    with open_equipment(Bench(host=HostSettings())) as equipment:
        equipment.switch_on()
        host = Station(equipment, station.servers, Credentials(), "127.0.0.1")
        lossy = disturbed(host, "oscore", [(DOWN, 0)], retransmit_s=0.2, delay_s=0.02)
        stream = disturbed(host, "tls13", delay_s=0.05)
    assert lossy.outcome.reason == stream.outcome.reason == ""
    assert count_traffic(lossy.marks).retransmissions >= 1
    assert lossy.marks[-1].time_s >= 0.24
    assert stream.marks[-1].time_s >= 3 * 0.1
