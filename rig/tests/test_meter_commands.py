"""`capture` and `power` through the real command, with a resistor on the virtual instrument."""

import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from coapjoule_analysis.errors import CoapjouleError, InputError
from coapjoule_analysis.trace_file import load_trace
from coapjoule_rig import meter_alone
from coapjoule_rig.bench import load_bench
from coapjoule_rig.meters.meter import MeterError
from coapjoule_rig.meters.n6705_setup import WATCHDOG_S
from n6705_support import Twin, open_on
from rig_support import coapjoule, command, heed_signals


@pytest.fixture
def twin():
    with Twin() as instrument:
        instrument.connect_resistor(100)
        yield instrument


@pytest.fixture
def bench(twin, tmp_path):
    path = tmp_path / "bench.toml"
    path.write_text(f'[meter]\ndriver = "n6705"\nresource = "{twin.resource}"\n')
    return str(path)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "trace.parquet"


@contextmanager
def started(*arguments):
    """Gives the command once its first note says that the supply is on."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        command(*arguments),
        preexec_fn=heed_signals,
        **pipes,
    ) as process:
        try:
            process.stderr.readline()
            yield process
        finally:
            process.kill()


def test_a_resistor_gives_ohms_law(twin, bench, out):
    finished = coapjoule("capture", "--bench", bench, "--seconds", 0.5, "--out", out)
    assert finished.returncode == 0, finished.stderr
    printed = {line[:14].strip(): line[14:].split() for line in finished.stdout.splitlines()}
    assert printed["source"] == ["modelled"]
    for name, value, unit in [
        ("mean current", 33, "mA"),
        ("charge", 16.5, "mC"),
        ("energy", 54.45, "mJ"),
    ]:
        assert (float(printed[name][0]), printed[name][1]) == (pytest.approx(value, 3e-3), unit)
    trace = load_trace(out)
    assert trace.modelled
    assert trace.net_current_a.mean() == pytest.approx(0.033, rel=3e-3)
    assert not twin.output_on


@pytest.mark.parametrize(("fault", "words"), [("current_limit", "limit"), ("over_range", "range")])
def test_a_fault_fails_and_keeps_the_file(twin, bench, out, fault, words):
    twin.on_output = lambda on: on and twin.faults.append(fault)
    with pytest.raises(CoapjouleError, match=words) as failure:
        meter_alone.capture(bench, 0.2, out)
    assert failure.value.exit_status == 1
    assert len(load_trace(out).current_a)
    assert not twin.output_on


def test_a_meter_that_fails_ends_a_long_capture_and_leaves_no_file(twin, bench, out):
    def garble_once_recording(line):
        return b"?!\n" if twin.output_on and twin.mainframe.log.fetched else twin.answer_truly(line)

    twin.overrides["FETC"] = garble_once_recording
    with pytest.raises(MeterError):
        meter_alone.capture(bench, 1000, out)
    assert not out.exists()
    assert not twin.output_on


def test_bad_input_is_refused_before_anything_is_sent(twin, bench, out):
    for seconds in (0, -1, float("nan"), float("inf")):
        with pytest.raises(InputError, match="--seconds"):
            meter_alone.capture(bench, seconds, out)
    with pytest.raises(InputError, match="cannot write"):
        meter_alone.capture(bench, 1, out / "absent" / "trace.parquet")
    with pytest.raises(InputError, match=r"no \[meter\]"):
        meter_alone.capture("host", 1, out)
    out.write_text("mine")
    with pytest.raises(InputError, match="will not be overwritten"):
        meter_alone.capture(bench, 1, out)
    assert out.read_text() == "mine"
    with Path(bench).open("a") as file:
        file.write("voltage = 5\n")
    with pytest.raises(InputError, match="max_voltage"):
        meter_alone.hold_power(bench)
    assert twin.heard == []


def test_a_capture_that_cannot_fit_never_powers_the_board(twin, bench, out):
    with pytest.raises(InputError, match="holds 4096 s"):
        meter_alone.capture(bench, 5000, out)
    assert "OUTP ON,(@1)" not in twin.heard


def test_a_campaign_still_needs_a_board(bench):
    with pytest.raises(InputError, match=r"\[device\]"):
        load_bench(bench)


def test_power_shows_the_current_until_ctrl_c(twin, bench):
    with started("power", "--bench", bench) as process:
        current_ma, *rest = process.stdout.readline().split()
        assert twin.output_on
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    assert (float(current_ma), rest) == (pytest.approx(33, abs=0.1), ["mA", "(modelled)"])
    assert not twin.output_on


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_switches_off_and_keeps_what_was_captured(twin, bench, out, ending):
    with started("capture", "--bench", bench, "--seconds", 1000, "--out", out) as process:
        process.send_signal(ending)
        assert process.wait(60) == 1
        assert "interrupted" in process.stderr.read()
    assert len(load_trace(out).current_a)
    assert not twin.output_on


def test_after_kill_9_the_watchdog_switches_off_and_the_next_opening_clears_it(twin, bench):
    with started("power", "--bench", bench) as process:
        process.kill()
    assert twin.output_on
    twin.hear_nothing(WATCHDOG_S + 1)
    assert not twin.output_on
    with open_on(twin) as meter:
        assert not twin.output_on
        meter.power(True)
        assert twin.output_on
