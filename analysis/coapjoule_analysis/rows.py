"""One run's rows in the tables."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from coapjoule_analysis.baselines import idle_current, sleep_current
from coapjoule_analysis.campaign import Description
from coapjoule_analysis.errors import InvalidRunError
from coapjoule_analysis.instructions import counts_of, in_instructions, on_counted_clock
from coapjoule_analysis.marks import Mark, family, is_protocols
from coapjoule_analysis.measure import Measurement, measure
from coapjoule_analysis.operations import cpu_power_w, operation_columns, server_operation_columns
from coapjoule_analysis.raw_run import Outcome, read_marks, read_outcome, read_trace
from coapjoule_analysis.suite_names import parse_suite
from coapjoule_analysis.trace import Samples, Trace
from coapjoule_analysis.traffic import count_traffic

Row = dict[str, object]

_CASE_FIELDS = (
    *("protocol", "response_bytes", "requests", "start", "tail_s", "method", "confirmable"),
    *("request_payload_bytes", "request_bytes", "credentials", "auth", "key", "key_bits"),
    *("mutual", "chain_depth", "cipher", "ecdhe", "session", "cookie", "tickets", "connection_id"),
    *("combined", "loss", "delay_s", "mtu", "retransmit_s", "max_retransmit"),
    *("server_retransmit_s", "issuer_key", "issuer_bits", "primitive", "message_bytes", "repeats"),
    *("transport", "secured", "timeout_s"),
)
_DEVICE_FIELDS = (
    *("version", "suite", "group", "power_save", "cpu_mhz", "tx_power_dbm", "rssi_dbm", "channel"),
    *("security", "reset", "build", "peak_heap_bytes", "stack_bytes", "kept_bytes"),
)
_DEVICE_FLAGS = ("resumed", "early_data", "kept")


def run_rows(folder: Path, campaign: Description) -> tuple[Row, dict[str, Row]]:
    """Its row of `runs`, and its columns of the other tables. An invalid run gets no figures."""
    outcome = read_outcome(folder)
    row = _identity(outcome, campaign)
    try:
        if outcome.reason:
            raise InvalidRunError(outcome.reason)
        marks = read_marks(folder)
        if counts := counts_of(outcome):
            marks = on_counted_clock(marks, counts)
        trace = _trace_of(folder, outcome.run, campaign)
        measurement = measure(marks, trace)
        figures = _totals(measurement) | _peak(measurement, trace)
        if "protocol" in outcome.settings:  # The user's own firmware has none.
            figures |= asdict(count_traffic(marks)) | _exchange(measurement, marks, outcome)
        elif "primitive" in outcome.settings:
            figures |= _per_operation(measurement, outcome)
        details = {
            "phases": _phases(measurement),
            "operations": operation_columns(marks, measurement, trace, outcome),
            "server_operations": server_operation_columns(outcome),
        }
    except InvalidRunError as error:
        return row | {"valid": False, "reason": str(error)}, {}
    if counts:
        figures = in_instructions(figures) | {"mark_instructions": counts.in_marks}
        details |= {table: in_instructions(details[table]) for table in ("phases", "operations")}
    row |= figures | {"voltage_source": None if trace is None else trace.voltage_source}
    if power_w := cpu_power_w(marks, measurement, trace, outcome):
        row |= {"cpu_power_w": power_w, "cpu_power_from": "burst"}
    origin = {"run": outcome.run, "source": campaign.source}
    return row, {table: origin | columns for table, columns in details.items() if columns}


def _trace_of(folder: Path, run: int, campaign: Description) -> Trace | None:
    attached = campaign.attached
    if campaign.meter is not None or any(run in attachment.runs for attachment in attached):
        return read_trace(folder)
    if not attached:
        return None
    reasons = (a.refused[run] for a in reversed(attached) if run in a.refused)
    raise InvalidRunError(next(reasons, "no attached recording holds this run"))


def baseline_row(folder: Path, campaign: Description) -> Row:
    outcome = read_outcome(folder)
    row = _identity(outcome, campaign) | {"state": outcome.case}
    try:
        if outcome.reason:
            raise InvalidRunError(outcome.reason)
        trace = read_trace(folder)
        if outcome.case == "sleep":
            figures = sleep_current(trace, _number(outcome, "sleep_s"))
        else:
            figures = idle_current(read_marks(folder), trace)
    except InvalidRunError as error:
        return row | {"valid": False, "reason": str(error)}
    return row | figures._asdict() | {"zero_a": trace.zero_a}


def _identity(outcome: Outcome, campaign: Description) -> Row:
    settings = outcome.settings
    suite = parse_suite(str(outcome.device.get("suite") or settings.get("suite") or ""))
    return {
        "run": outcome.run,
        "block": outcome.block,
        "case": outcome.case,
        "started_utc": outcome.started_utc,
        "retry_of": outcome.retry_of,
        "source": campaign.source,
        "target": campaign.device.get("target"),
        "valid": True,
        "reason": "",
        "server": outcome.server.get("name"),
        "server_s": outcome.server.get("busy_s"),
        "server_retransmissions": outcome.server.get("retransmissions"),
        "server_requests": outcome.server.get("requests"),
        "pcap": bool(settings.get("pcap")),
        "for_study": suite is not None and suite.for_study,
        "suite_lacks": suite and ", ".join(suite.lacks),
        **{key: bool(outcome.device.get(key)) for key in _DEVICE_FLAGS},
        **{key: settings.get(key) for key in _CASE_FIELDS},
        **{key: outcome.device.get(key) for key in _DEVICE_FIELDS},
    }


def _number(outcome: Outcome, key: str) -> float:
    value = outcome.settings.get(key)
    if not isinstance(value, int | float) or value <= 0:
        raise InvalidRunError(f"outcome.json has no {key}")
    return value


def _quantities(measurement: Measurement) -> dict[str, Samples]:
    """By the letter that ends a column's name."""
    integrals = measurement.integrals
    return {"s": measurement.duration_s} | ({"j": integrals.energy_j} if integrals else {})


def _families(measurement: Measurement) -> NDArray[np.str_]:
    return np.array([family(name) for name in measurement.names])


def _totals(measurement: Measurement) -> Row:
    protocol = [is_protocols(name) for name in measurement.names]
    duration_s = measurement.duration_s.sum()
    row: Row = {"duration_s": duration_s, "protocol_s": measurement.duration_s[protocol].sum()}
    if measurement.integrals is None or measurement.alignment is None:
        return row
    charge_c, energy_j = measurement.integrals.charge_c, measurement.integrals.energy_j
    return row | {
        "energy_j": energy_j.sum(),
        "protocol_j": energy_j[protocol].sum(),
        "charge_c": charge_c.sum(),
        "protocol_c": charge_c[protocol].sum(),
        "mean_current_a": charge_c.sum() / duration_s,
        "align_error_s": measurement.alignment.error_s,
        "align_channel": measurement.alignment.channel,
        "clock_rate": measurement.alignment.rate,
    }


def _peak(measurement: Measurement, trace: Trace | None) -> Row:
    """The bursts lie outside every phase, and so do not count."""
    if trace is None or measurement.trace_start_s is None:
        return {}
    first = (measurement.trace_start_s / trace.interval_s).astype(int)
    last = ((measurement.trace_start_s + measurement.duration_s) / trace.interval_s).astype(int)
    peaks = (
        trace.current_a[a : b + 1].max(initial=-np.inf) for a, b in zip(first, last, strict=True)
    )
    return {"peak_current_a": max(peaks) - trace.zero_a}


def _exchange(measurement: Measurement, marks: Sequence[Mark], outcome: Outcome) -> Row:
    """A run that timed out has figures for the requests that it made, if it made any."""
    families, quantities = _families(measurement), _quantities(measurement)
    requests = int(_number(outcome, "requests"))
    delivered = outcome.device.get("responses", requests)
    if not isinstance(delivered, int) or not 0 <= delivered <= requests:
        raise InvalidRunError(f"the board reports {delivered} responses to {requests} requests")
    row: Row = {"delivered": delivered}
    for unit, values in quantities.items():
        row[f"handshake_{unit}"] = values[families == "handshake"].sum()

    busy_s = measurement.duration_s[families == "transaction"].sum()
    if busy_s <= 0:
        if delivered:
            raise InvalidRunError("the marks hold no transaction")
        return row | {"attempted": 0}
    # A confirmable request that fails ends the run. After any other, the next is made.
    attempted = delivered + 1
    if outcome.settings.get("confirmable") is False:
        begun = sum((mark.kind, mark.name) == ("begin", "transaction") for mark in marks)
        attempted = max(attempted, begun)
    row["attempted"] = attempted = min(attempted, requests)
    for unit, values in quantities.items():
        row[f"transaction_{unit}"] = values[families == "transaction"].sum() / attempted
    # Early data's round trip is the handshake's, so that request would seem to take no time.
    early = bool(outcome.device.get("early_data"))
    if early and delivered <= 1:
        return row
    bits = 8 * (_number(outcome, "request_bytes") + _number(outcome, "response_bytes"))
    return row | {"throughput_bps": bits * (delivered - early) / busy_s}


def _per_operation(measurement: Measurement, outcome: Outcome) -> Row:
    timed, repeats = _families(measurement) == "primitive", _number(outcome, "repeats")
    if not timed.any():
        raise InvalidRunError("the marks hold no primitive")
    quantities = _quantities(measurement).items()
    return {f"operation_{unit}": values[timed].sum() / repeats for unit, values in quantities}


def _phases(measurement: Measurement) -> Row:
    duration_s = measurement.duration_s
    columns: Row = {
        "phase": measurement.names,
        "start_s": np.cumsum(duration_s) - duration_s,
        "duration_s": duration_s,
    }
    if measurement.integrals is not None:
        columns |= asdict(measurement.integrals) | {"trace_start_s": measurement.trace_start_s}
    return columns
