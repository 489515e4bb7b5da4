"""The PPK2 driver against a fake that speaks the byte protocol."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from serial.tools import list_ports

from coapjoule_analysis.errors import InputError
from coapjoule_rig import discovery
from coapjoule_rig.bench import load_bench
from coapjoule_rig.meters import open_meter, ppk2, streaming
from coapjoule_rig.meters.averager import Averager
from coapjoule_rig.meters.meter import MeterError
from coapjoule_rig.meters.pace import JITTER_S, Pace
from coapjoule_rig.meters.ppk2_samples import Calibration, Converter, Framer
from coapjoule_rig.meters.settings import MeterSettings
from coapjoule_rig.starter import write_starter_files
from streaming_support import (
    PATIENCE_S,
    be_patient,
    check_a_whole_run,
    check_taking_pieces,
    record,
    wait_until,
)

pytest.importorskip("termios", reason="the fake needs a pseudo-terminal")
from fake_ppk2 import METADATA, FakePpk2, encode, listed

OFF, ON = b"\x0c\x00", b"\x0c\x01"


def opened(**keys):
    return open_meter(MeterSettings(driver="ppk2", **keys))


@pytest.fixture
def fake(monkeypatch):
    be_patient(monkeypatch)
    monkeypatch.setattr(ppk2, "ANSWER_S", PATIENCE_S)
    monkeypatch.setattr(ppk2, "COMMAND_S", 0.001)
    with FakePpk2() as device:
        monkeypatch.setattr(list_ports, "comports", device.ports)
        yield device


@pytest.fixture
def meter(fake):
    with opened() as meter:
        meter.power(True)
        wait_until(lambda: fake.on)
        yield meter


@pytest.mark.parametrize(
    ("run", "keys", "channel"),
    [("0003", {}, "current"), ("0001", {"marker_channel": 5, "interval_s": 1e-5}, "marker")],
)
def test_a_whole_run(fake, run, keys, channel):
    with opened(**keys) as meter:
        found = check_a_whole_run(meter, fake, run, lambda current_a: 3.3 * current_a)
    assert found.alignment.channel == channel


@pytest.mark.parametrize(
    ("mode", "code", "source"), [("source", 2, "set_point"), ("ampere", 1, "declared")]
)
def test_modes_and_sleep_current(fake, mode, code, source):
    fake.rest_a = 10e-6
    with opened(mode=mode, voltage=3.0, interval_s=0.000333) as meter:
        assert (fake.commands[0], fake.on, fake.mode, fake.millivolts) == (OFF, False, code, 3000)
        assert ON not in fake.commands
        assert "no programmable current limit" in meter.describe()["protection"]
        meter.power(True)
        wait_until(lambda: fake.on)
        capture = record(meter, low_range=True)
    trace = capture.trace
    assert (capture.fault, trace.voltage_v, trace.voltage_source) == (None, 3.0, source)
    assert trace.interval_s == meter.describe()["interval_s"] == pytest.approx(0.00033)
    assert trace.net_current_a[-100:].mean() == pytest.approx(10e-6, rel=0.002)


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_every_exit_switches_off(fake, error):
    with pytest.raises(error), opened() as meter:
        meter.power(True)
        meter.start()
        wait_until(lambda: fake.on)
        raise error
    wait_until(lambda: not fake.on and not fake.streaming)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"voltage": 0.79}, "0.8 to 5 V"),
        ({"voltage": 5.1, "max_voltage": 6, "supply": "board", "mode": "ampere"}, "0.8 to 5 V"),
        ({"interval_s": 5e-6}, "raise interval_s"),
    ],
)
def test_what_it_cannot_do_is_refused_before_a_byte_is_sent(fake, keys, words):
    with pytest.raises(InputError, match=words), opened(**keys):
        pass
    assert fake.commands == []


def test_a_voltage_that_does_not_take_is_never_switched_on(fake):
    fake.ignored = {0x0D}
    with pytest.raises(MeterError, match="reports 5000 mV"), opened():
        pass
    assert ON not in fake.commands


@pytest.mark.parametrize(("key", "value"), [("R4", "-nan"), ("GI2", "0.0000"), ("O0", "")])
def test_a_broken_calibration_is_refused(fake, key, value):
    fake.metadata[key] = value
    with pytest.raises(MeterError, match=f"calibration value {key}"), opened():
        pass


def test_a_port_that_does_not_answer(fake, monkeypatch):
    monkeypatch.setattr(ppk2, "ANSWER_S", 0.05)
    fake.ignored = {0x19}
    with pytest.raises(MeterError, match="PPK2 on"), opened():
        pass


def test_a_second_rig_cannot_take_the_device(meter, fake):
    with pytest.raises(MeterError, match="close programs that use it"), opened():
        pass
    assert fake.on


def test_each_fault_of_the_stream_spoils_one_capture(meter, fake):
    damages = [
        lambda data: data[:200] + data[228:],
        lambda data: data[:201] + data[202:],
        lambda data: data[:200] + b"\xff" * 1001 + data[200:],
    ]
    for damage in damages:
        capture = record(meter, lambda damage=damage: fake.suffer(damage))
        assert "lost samples: the PPK2's counter breaks" in capture.fault
        assert np.isnan(capture.trace.current_a).any()
        assert capture.trace.current_a[-100:].mean() == pytest.approx(0.03, rel=0.002)
    assert record(meter).fault is None


def test_a_loss_that_the_counter_cannot_see(meter, fake, monkeypatch):
    monkeypatch.setattr(streaming, "CATCH_UP_S", 0.05)
    capture = record(meter, lambda: (fake.skip(64 * 1000), fake.suffer(lambda data: data)))
    assert "lost samples: the stream" in capture.fault


@pytest.mark.parametrize(
    ("lost_s", "rate", "seen"), [(0, 1, False), (0, 1 - 150e-6, False), (640 * 1e-5, 1, True)]
)
def test_the_clock_tells_loss_from_delay_and_drift(lost_s, rate, seen):
    pace, rng = Pace(), np.random.default_rng(1)
    for sent_s in np.arange(0.01, 60, 0.01):
        arrived_s = max(sent_s + rng.exponential(0.005), 31 if sent_s > 30 else 0)
        pace.note(1000 + arrived_s, sent_s * rate - lost_s * (sent_s > 58.5))
    assert (pace.missing_s(1059) > JITTER_S) == seen
    assert pace.due_s(1060) == pytest.approx(60 * rate + 0.05, abs=0.002)


@pytest.mark.parametrize("group", [1, 3, 50])
def test_means_do_not_depend_on_how_samples_arrive(group):
    samples, averager = np.random.default_rng(1).random(151), Averager(group)
    for piece in np.split(samples, [0, 1, 2, 3, 3, 50, 149]):
        averager.add(piece)
    assert averager.means() == pytest.approx(
        samples[: 151 // group * group].reshape(-1, group).mean(1)
    )


def test_too_much_current(meter, fake):
    fake.rest_a = 1.2
    capture = record(meter)
    assert "over the 1 A range" in capture.fault
    assert np.isposinf(capture.trace.current_a[-1])
    assert record(meter, low_range=True).fault is None


def test_unplugging_costs_one_capture(meter, fake):
    with pytest.raises(MeterError, match="disconnected"):
        record(meter, fake.unplug)
    with pytest.raises(MeterError, match="found no PPK2 F00D"):
        meter.start()
    fake.millivolts = 5000
    fake.plug_in()
    assert record(meter).fault is None
    wait_until(lambda: fake.on)
    assert fake.millivolts == 3300


def test_silence_and_a_changed_calibration(meter, fake, monkeypatch):
    meter.start()
    with monkeypatch.context() as patch, pytest.raises(MeterError, match="sends no samples"):
        patch.setattr(streaming, "SILENCE_S", 0.1)
        fake.streaming = False
        wait_until(lambda: meter.drain() < 0)
    fake.metadata["UG0"] = "1.05"
    with pytest.raises(MeterError, match="another calibration_ug"):
        meter.start()
    assert not fake.on


def test_an_exit_that_cannot_switch_off_says_so(fake):
    with pytest.raises(MeterError, match="may still be powered"), opened() as meter:
        meter.power(True)
        fake.unplug()


def test_choosing_among_ports(fake, monkeypatch):
    ports = [listed("COM1", "F00D", 3), listed("COM2", "BEEF"), listed("COM4", "X", vid=0x0403)]
    monkeypatch.setattr(list_ports, "comports", lambda: ports + fake.ports())
    for resource, words in [(None, "one of BEEF, F00D"), ("COM4", "no PPK2")]:
        with pytest.raises(InputError, match=words), opened(resource=resource):
            pass
    for resource in ("F00D", fake.port):
        with opened(resource=resource) as meter:
            assert meter.describe()["identity"] == "Nordic Semiconductor,PPK2,F00D,4242"


@pytest.mark.parametrize("meter", [None, "F00D", "COM9"])
def test_init_takes_it_for_the_meter_and_not_for_the_board(tmp_path, monkeypatch, meter):
    ports = [listed("COM8", "F00D", 3), listed("COM9", "F00D"), listed("COM7", "X", vid=0x0403)]
    monkeypatch.setattr(list_ports, "comports", lambda: ports)
    monkeypatch.setattr(discovery, "_usb_resources", list)
    monkeypatch.setattr(discovery, "find_joulescopes", list)
    write_starter_files(tmp_path, None, meter, "lab", search_lan=False)
    bench = load_bench(tmp_path / "bench.toml")
    assert (bench.device.port, bench.meter.driver, bench.meter.resource) == ("COM7", "ppk2", "F00D")


def test_the_calibration_of_one_sample_by_hand():
    raw_a = (4 * 300 - 88) * 1.8 / 163840 / 0.055
    by_hand_a = 1.03 * (0.07 * raw_a**2 + 0.955 * raw_a + 3e-3 * 3.3 - 9e-3)
    word = np.array([300 | 4 << 14], np.uint32)
    assert Calibration(METADATA, 3.3).amperes(word) == pytest.approx([by_hand_a])
    unset = Calibration(METADATA | {"UG1": "-NAN"}, 3.3)
    assert unset.amperes(word) == pytest.approx([by_hand_a / 1.03])


@pytest.mark.parametrize("size", [1, 2, 3, 12])
def test_the_samples_after_a_range_switch(size):
    codes = [(900, 3)] * 2 + [(16383, 4), (900, 4)] + [(200, 4)] * 3 + [(500, 3)] * 4 + [(16383, 3)]
    words = np.array([code | range_ << 14 for code, range_ in codes], np.uint32)
    calibration = Calibration(METADATA, 3.3)
    low, high, last = calibration.amperes(words)[[0, 4, 7]]
    quick = high + (low - high) * 0.82**3
    expected = [low] * 4 + [low + 0.06 * (high - low), high, high]
    expected += [last + (quick - last) * 0.82**n for n in (1, 2, 3)] + [last, np.inf]
    converter = Converter(calibration)
    pieces = [converter.amperes(words[n : n + size]) for n in range(0, len(words), size)]
    assert np.concatenate(pieces) == pytest.approx(expected)


@settings(deadline=None, derandomize=True, max_examples=40)
@given(st.integers(0, 7), st.integers(800, 1600), st.integers(0, 255), st.integers(1, 900))
def test_any_cut_is_seen_and_the_words_are_found_again(start, at, cut, size):
    data = encode(np.geomspace(1e-6, 0.5, 700), first=11)
    framer, damaged = Framer(), data[start:at] + data[at + cut :]
    runs = [run for n in range(0, len(damaged), size) for run in framer.feed(damaged[n : n + size])]
    found = b"".join(words.tobytes() for _, words in runs)
    assert any(missing for missing, _ in runs) == (cut > 0)
    assert data[8 : at - 4] in found
    assert found.endswith(data[at + cut + 8 :])


def test_pieces_join_without_a_gap(fake):
    with opened(marker_channel=5) as meter:
        check_taking_pieces(meter, fake)
