"""Short ways to put the real client on the virtual bench, in front of the real server."""

import signal
import subprocess
import sys
from contextlib import contextmanager
from itertools import count

from coapjoule_analysis.campaign import Campaign
from coapjoule_rig import runner
from coapjoule_rig import station as station_module
from coapjoule_rig.bench import Bench, Ports, VirtualSettings
from coapjoule_rig.credentials import Credentials
from coapjoule_rig.equipment import open_equipment
from coapjoule_rig.plan import Case, Plan, PlannedRun
from coapjoule_rig.servers.pool import Pool
from coapjoule_rig.station import Station
from coapjoule_rig.virtual.bench import virtual_bench

PROTOCOLS = ["coap", "oscore", "tls12", "tls13", "dtls12"]

_numbers = count(1)


def make_case(protocol, **fields):
    return Case.model_validate({"protocol": protocol, **fields})


def make_plan(*protocols, runs=1, **fields):
    return Plan(name="test", runs=runs, case=[make_case(p, **fields) for p in protocols])


def attempt(station, protocol, seed=None, **fields):
    number = next(_numbers) if seed is None else seed
    return station.perform(PlannedRun(number, 1, make_case(protocol, **fields), number))


def perform(station, protocol, seed=None, **fields):
    raw = attempt(station, protocol, seed, **fields)
    assert raw.outcome.reason == "", raw.outcome.reason
    return raw


def campaign_of(station, cases, folder):
    """One run of each case, in order, with no warm-up and no baseline."""
    campaign = Campaign(folder, runner._describe(station, Plan(name="test", runs=1, case=cases)))
    campaign.save_description()
    runs = [station.perform(PlannedRun(n, 1, case, n)) for n, case in enumerate(cases, 1)]
    for raw in runs:
        campaign.add(raw)
    return runs


def as_hardware(virtual, metered=True, **device):
    """The bench that a user would write for the virtual instruments, were they real."""
    return Bench(
        device=virtual.device.model_copy(update=device), meter=virtual.meter if metered else None
    )


@contextmanager
def virtual_station(server, grace_s=60, **settings):
    with (
        virtual_bench(VirtualSettings(**settings)) as virtual,
        open_equipment(as_hardware(virtual, grace_s=grace_s)) as equipment,
        Pool(server, "127.0.0.1", Ports()) as servers,
    ):
        equipment.virtual_board = virtual.board
        equipment.switch_on()
        yield virtual, Station(equipment, servers, Credentials(), "127.0.0.1")


def true_run_j(truth, marks):
    """From the wake, less the opening burst, to the closing burst. It uses none of our phases."""
    times_s, power = truth.performance.mark_times_s, truth.played.power
    _, opened, closing, _ = (t for t, m in zip(times_s, marks, strict=True) if m.name == "sync")
    wake_s = truth.performance.wake_s
    return power.integral(opened, closing) + (power.integral(wake_s, times_s[0]) if wake_s else 0)


def lend_server(monkeypatch, server):
    """Campaigns then use this running server, which saves starting and warming one for each."""
    monkeypatch.setattr(station_module, "Californium", lambda *_: server)
    monkeypatch.setattr(server, "warm_up", lambda: None)


def command(*arguments):
    return [sys.executable, "-m", "coapjoule_rig", *map(str, arguments)]


def heed_signals():
    """For a child process. A background job or nohup ignores these, and would pass that on."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


def coapjoule(*arguments, **options):
    return subprocess.run(
        command(*arguments),
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
        timeout=600,
        **options,
    )


def assert_clear_error(finished, status, *words):
    assert finished.returncode == status, finished.stderr
    message = finished.stderr[finished.stderr.index("coapjoule: ") :]
    assert len(message.splitlines()) <= 2
    assert "Traceback" not in finished.stderr
    for word in words:
        assert word in message
