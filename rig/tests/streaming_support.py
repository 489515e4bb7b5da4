"""What the tests of the PPK2 and the Joulescope share: a board behind a switch, in real time."""

import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from coapjoule_analysis.burst import Burst
from coapjoule_analysis.burst_search import BurstSearch
from coapjoule_analysis.measure import measure
from coapjoule_analysis.raw_run import read_marks
from coapjoule_rig.meters import streaming
from coapjoule_rig.meters.recorder import Recorder
from coapjoule_rig.recording.history import History
from coapjoule_rig.virtual.board import on_board_clock
from coapjoule_rig.virtual.profile import load_profile
from coapjoule_rig.virtual.timeline import perform

RUNS = Path(__file__).parents[2] / "analysis/tests/format-1/runs"
PATIENCE_S = 60


def be_patient(monkeypatch):
    """On a busy computer a fake falls behind as no instrument would."""
    monkeypatch.setattr(streaming, "SILENCE_S", PATIENCE_S)
    monkeypatch.setattr(streaming, "CATCH_UP_S", PATIENCE_S)
    monkeypatch.setattr(streaming, "JITTER_S", 0.1)
    monkeypatch.setattr(streaming, "_BACKLOG_S", 0.001)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def record(meter, during=lambda: None, low_range=False):
    """Goes on for a while after `during`, by the meter's own count."""
    meter.start(low_range)
    during()
    count = meter.drain()
    wait_until(lambda: meter.drain() > count)
    return meter.stop()


class FakeInstrument:
    """Calls `step` on a thread. A fault in `faults` befalls the next samples that it sends."""

    def __init__(self):
        self.rest_a = 0.03
        self.on = False
        self.faults = []
        self.lock = threading.RLock()
        self._origin = time.perf_counter()
        self._played = None
        self._ending = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._ending.set()
        self._thread.join()

    @property
    def now_s(self):
        return time.perf_counter() - self._origin

    def suffer(self, fault):
        self.faults.append(fault)
        wait_until(lambda: not self.faults)

    def play(self, performance):
        """Returns the time when it ends."""
        with self.lock:
            self._played = (self.now_s, performance)
            return self._played[0] + performance.current.duration_s

    def board(self, first, count, sample_s):
        """The mean current and the marker's level in each of these samples."""
        current_a, marker = np.full(count, self.rest_a), np.zeros(count, bool)
        if self._played:
            start_s, performance = self._played
            edges_s = (first + np.arange(count + 1)) * sample_s - start_s
            playing = (edges_s[:-1] >= 0) & (edges_s[1:] <= performance.current.duration_s)
            current_a = np.where(playing, performance.current.means(edges_s), current_a)
            marker = performance.marker.means(edges_s) > 0.5
        return current_a * self.on, marker

    def _run(self):
        while not self._ending.wait(0.003):
            with self.lock:
                self.step()


def check_a_whole_run(meter, fake, run, power_w):
    """Plays the marks of a recorded run as the virtual board would, and measures its energy."""
    # A board that remembers its network joins sooner.
    marks = [m._replace(value=1) if "wifi" in m.name else m for m in read_marks(RUNS / run)]
    woke = any(mark.name == "wake" for mark in marks)
    fields = {"seed": "1", "start": "cold" if woke else "connected", "sleep_ms": "100"}
    performance = perform(load_profile(), fields, marks)
    times_s = performance.mark_times_s
    marks = on_board_clock(marks, times_s, drift_ppm=0)
    meter.power(True)
    with Recorder(meter) as recorder:
        end_s = fake.play(performance)
        wait_until(lambda: fake.now_s > end_s)
        capture = recorder.finish()
    assert capture.fault is None
    found = measure(marks, capture.trace)

    current = performance.current
    power = type(current)(current.times_s, power_w(current.values))
    _, opened, closing, _ = (t for t, m in zip(times_s, marks, strict=True) if m.name == "sync")
    true_j = power.integral(opened, closing)
    true_j += power.integral(performance.wake_s, times_s[0]) if woke else 0
    assert found.integrals.energy_j.sum() == pytest.approx(true_j, rel=0.002)
    return found


def check_taking_pieces(meter, fake):
    """A burst that is taken in many pieces has every edge in its place, on both channels."""
    marks = read_marks(RUNS / "0001")
    performance = perform(load_profile(), {"seed": "1", "start": "connected"}, marks[-51:])
    history = History(meter.describe()["interval_s"])
    meter.power(True)
    wait_until(lambda: fake.on)
    meter.start()
    end_s = fake.play(performance)
    while fake.now_s <= end_s:
        history.add(meter.take())
    history.add(meter.stop())
    cut = history.cut(0, 0, history.end_s)
    assert cut.fault is None
    timed = zip(performance.mark_times_s, marks[-51:], strict=True)
    burst = Burst(np.array([time_s for time_s, m in timed if m.name.startswith("sync.")][1:]))
    for trace in (cut.trace, replace(cut.trace, marker=None)):
        assert BurstSearch(trace).find(burst).error_s <= history.interval_s
    assert history.find(burst, 0) is not None
