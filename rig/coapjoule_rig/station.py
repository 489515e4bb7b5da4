"""Carries out one run: the server, the board and the meter together."""

import secrets
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Literal

from coapjoule_analysis.burst import CHIP_S, burst_patterns
from coapjoule_analysis.errors import InvalidRunError
from coapjoule_analysis.marks import Mark
from coapjoule_analysis.raw_run import Facts, Outcome, RawRun
from coapjoule_analysis.trace import Trace
from coapjoule_rig import briefing, verdict
from coapjoule_rig.briefing import Fields, Task
from coapjoule_rig.counterpart import Counterpart
from coapjoule_rig.credential_profiles import load_profiles
from coapjoule_rig.credentials import SECRET_BYTES, Credentials
from coapjoule_rig.device.device import Report
from coapjoule_rig.device.port import DeviceError
from coapjoule_rig.equipment import Equipment
from coapjoule_rig.external.server import ExternalServer
from coapjoule_rig.meters.meter import MeterError
from coapjoule_rig.meters.recorder import Recorder
from coapjoule_rig.network.passage import Conditions
from coapjoule_rig.network.path import Path, conditions_of, needs_relay, outran_a_timer
from coapjoule_rig.plan import AnyCase, Case, PlannedRun
from coapjoule_rig.primitives import PrimitiveCase
from coapjoule_rig.servers.californium import Californium
from coapjoule_rig.servers.own import OwnServer
from coapjoule_rig.servers.pool import Pool
from coapjoule_rig.servers.server import Server
from coapjoule_rig.servers.service import ServerError, Service, profile_of, service_for

Metering = Literal["off", "normal", "low_range"]

_NO_LOCKSTEP = (
    "a timer of the modelled board would have run out, which cannot be modelled with an external "
    "server; raise timeout_s or retransmit_s"
)


@dataclass
class _Evidence:
    """Whatever a run has yielded so far. It is kept however the run ends."""

    outcome: Outcome
    marks: list[Mark] = field(default_factory=list)
    trace: Trace | None = None
    faults: list[str] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)

    def forget(self) -> None:
        self.outcome.device, self.outcome.server = {}, {}
        self.marks, self.trace, self.faults, self.files = [], None, [], {}


class Station:
    def __init__(
        self, equipment: Equipment, servers: Pool, credentials: Credentials, public_address: str
    ) -> None:
        self.equipment = equipment
        self.servers = servers
        self.public_address = public_address
        self.pcap = False
        """Whether each run's packets are saved."""
        self._credentials = credentials
        self._board_lost = False
        self._server_lost = False

    def service(self, case: Case) -> Service:
        return service_for(case, self._credentials, self.public_address)

    def server_for(self, case: Case) -> Server:
        """Starts it if need be. A case that no server can offer is an InputError."""
        return self.servers.started(self.servers.choose(case, self.service(case)))

    def perform(
        self,
        run: PlannedRun,
        task: Task = "exchange",
        metering: Metering = "normal",
        conditions: Conditions | None = None,
    ) -> RawRun:
        """A fault of board or server makes the run invalid, and is mended before the next.

        `conditions` take the place of the case's, and put the relay in the path.
        """
        self._mend()
        outcome = Outcome(
            run=run.number,
            block=run.block,
            case=run.case.name if task == "exchange" else task,
            seed=run.seed,
            retry_of=run.retry_of,
            started_utc=datetime.now(UTC).isoformat(timespec="seconds"),
            settings=_settings(run.case, task),
        )
        outcome.settings |= {"pcap": True} if self.pcap and task == "exchange" else {}
        evidence = _Evidence(outcome)
        case = run.case
        try:
            if isinstance(case, PrimitiveCase):
                self.equipment.brief(case.credentials(self._credentials))
                result = self._measure(run, task, {}, metering, evidence).result
                evidence.faults = evidence.faults or list(case.faults(result))
            elif task == "exchange":
                self._exchange(run, case, metering, conditions, evidence)
            else:
                self.equipment.brief({})
                self._measure(run, task, {}, metering, evidence)
            outcome.reason = "; ".join(evidence.faults)
        except (InvalidRunError, DeviceError, ServerError, MeterError) as error:
            outcome.reason = str(error)
            # A meter that has failed may have dropped the board's supply too.
            self._board_lost = isinstance(error, DeviceError | MeterError)
            self._server_lost = isinstance(error, ServerError)
        outcome.serial_output = self.equipment.serial_output()
        return RawRun(outcome, evidence.marks, evidence.trace, evidence.files)

    def _mend(self) -> None:
        if self._board_lost:
            self.equipment.recover()
        if self._server_lost:
            self.servers.restart()
        self._board_lost = self._server_lost = False

    def _exchange(
        self,
        run: PlannedRun,
        case: Case,
        metering: Metering,
        conditions: Conditions | None,
        evidence: _Evidence,
    ) -> None:
        if case.uri is not None:
            external = ExternalServer(case, self._credentials.folder)
            self._converse(run, case, metering, external, evidence)
            if self._outran_a_timer(case, evidence):
                evidence.faults.append(_NO_LOCKSTEP)
        elif conditions is not None or self.pcap or needs_relay(case):
            conditions = conditions or conditions_of(case, run.seed)
            self._with_own_server(run, case, metering, conditions, evidence)
        else:
            self._with_own_server(run, case, metering, None, evidence)
            if self._outran_a_timer(case, evidence):
                evidence.forget()
                self._with_own_server(run, case, metering, conditions_of(case, run.seed), evidence)

    def _outran_a_timer(self, case: Case, evidence: _Evidence) -> bool:
        return self.equipment.virtual_board is not None and outran_a_timer(case, evidence.marks)

    def _with_own_server(
        self,
        run: PlannedRun,
        case: Case,
        metering: Metering,
        conditions: Conditions | None,
        evidence: _Evidence,
    ) -> None:
        service = self.service(case)
        server = self.servers.started(self.servers.choose(case, service))
        relay_at = (self.servers.address, self.equipment.bench.server.ports.relay)
        board = self.equipment.virtual_board
        with closing(Path(case, server, conditions, relay_at, board)) as path:
            own = OwnServer(case, service, path, self.public_address, self.pcap)
            try:
                self._converse(run, case, metering, own, evidence)
            finally:
                evidence.files |= own.packet_files() if self.pcap else {}

    def _converse(
        self,
        run: PlannedRun,
        case: Case,
        metering: Metering,
        other: Counterpart,
        evidence: _Evidence,
    ) -> None:
        self.equipment.brief(other.credentials)
        if case.keeps_state:
            self._make_first_contact(run, case, other)
        done = other.exchange(
            lambda fields: self._measure(run, "exchange", fields, metering, evidence), False
        )
        evidence.outcome.server = done.server
        evidence.outcome.settings |= done.settings
        evidence.faults = (
            [done.network_fault] if done.network_fault else evidence.faults or done.faults
        )

    def _make_first_contact(self, run: PlannedRun, case: Case, other: Counterpart) -> None:
        """Leaves the board and the server with the state that the measured run starts from."""
        usual = briefing.board_fields(run, "exchange")
        special = briefing.first_contact_fields(case, run.seed)
        work_s = int(special["timeout_ms"]) * 2 / 1000
        done = other.exchange(lambda f: self.equipment.run(usual | f | special, work_s), True)
        result = done.report.result
        faults = done.faults if result["status"] == "ok" else [str(result["reason"])]
        if fault := done.network_fault or "; ".join(faults):
            raise InvalidRunError(f"the first contact failed: {fault}")

    def _measure(
        self, run: PlannedRun, task: Task, fields: Fields, metering: Metering, evidence: _Evidence
    ) -> Report:
        meter = None if metering == "off" else self.equipment.meter
        fields = briefing.board_fields(run, task) | self._bursts(run, metering) | fields
        with ExitStack() as stack:
            recorder = meter and stack.enter_context(Recorder(meter, metering == "low_range"))
            report = self.equipment.run(fields, briefing.work_s(run.case, task))
            capture = recorder.finish() if recorder else None
        evidence.marks = report.marks
        device = evidence.outcome.device = dict(report.result)
        device.pop("key_log", None)
        if isinstance(quarters := device.pop("tx_power_qdbm", None), int):
            device["tx_power_dbm"] = quarters / 4
        evidence.faults += verdict.board_faults(run.case, report)
        if capture is not None:
            evidence.trace = replace(capture.trace, modelled=self.equipment.source == "modelled")
            evidence.faults += [capture.fault] if capture.fault else []
        return report

    def _bursts(self, run: PlannedRun, metering: Metering) -> Fields:
        if metering == "off" or self.equipment.device.identity.get("target") == "host":
            return {}
        # Without our own meter, a recording may be attached later. It must not fit any other run.
        opening, closing = burst_patterns(
            run.number if self.equipment.meter else secrets.randbits(64)
        )
        return {"opening": opening, "closing": closing, "chip_us": round(CHIP_S * 1e6)}


@contextmanager
def open_station(equipment: Equipment, serving: bool = True) -> Iterator[Station]:
    """If `serving`, its servers listen where a board that is switched on can reach them."""
    address, public_address = equipment.server_addresses() if serving else ("", "")
    ports = equipment.bench.server.ports
    with Pool(Californium(address, ports), address, ports) as servers:
        yield Station(equipment, servers, Credentials(), public_address)


def _settings(case: AnyCase, task: Task) -> Facts:
    """The case's fields, and what follows from them that the analysis cannot know."""
    settings: Facts = case.model_dump(exclude_none=True)
    if isinstance(case, PrimitiveCase):
        return settings
    settings |= {"request_bytes": case.request_bytes, "sleep_s": briefing.sleep_s(task)}
    settings |= {
        "transport": "tcp" if case.kind.stream else "udp",
        "secured": bool(case.kind.version),
    }
    if case.kind.shared_context:
        settings |= {"auth": "psk", "key": "symmetric", "key_bits": 8 * SECRET_BYTES}
    if profile := profile_of(case):
        kind = load_profiles()[profile]
        settings |= {"auth": kind.auth, "key": kind.key, "key_bits": kind.bits}
        if kind.issuer:
            settings |= {"issuer_key": kind.issuer_kind.key, "issuer_bits": kind.issuer_kind.bits}
    return settings
