"""The columns of a campaign's tables, in order, and their types. New ones go at the end."""

import pandas as pd

from coapjoule_analysis.statistics import Summary


def _columns(*groups: tuple[str, str]) -> dict[str, str]:
    return {name: dtype for dtype, names in groups for name in names.split()}


_TEXT, _COUNT, _REAL, _FLAG, _OPTION = "string", "Int64", "float64", "bool", "boolean"

RUN_COLUMNS = _columns(
    (_COUNT, "run block"),
    (_TEXT, "case protocol"),
    (_COUNT, "response_bytes"),
    (_TEXT, "source"),
    (_FLAG, "valid"),
    (_TEXT, "reason server version suite"),
    (_FLAG, "resumed"),
    (_COUNT, "request_overhead_bytes response_overhead_bytes handshake_tx_bytes"),
    (_COUNT, "handshake_rx_bytes handshake_packets round_trips retransmissions"),
    (_REAL, "duration_s mean_current_a energy_j handshake_s handshake_j transaction_s"),
    (_REAL, "transaction_j throughput_bps align_error_s protocol_s protocol_j server_s"),
    (_COUNT, "server_retransmissions requests"),
    (_TEXT, "group start power_save"),
    (_COUNT, "cpu_mhz"),
    (_REAL, "tx_power_dbm"),
    (_COUNT, "rssi_dbm channel peak_heap_bytes stack_bytes"),
    (_TEXT, "security target reset build voltage_source align_channel"),
    (_REAL, "clock_rate"),
    (_TEXT, "started_utc"),
    (_COUNT, "retry_of attempted delivered server_requests"),
    (_REAL, "charge_c protocol_c peak_current_a"),
    (_FLAG, "early_data kept"),
    (_COUNT, "kept_bytes request_bytes request_payload_bytes"),
    (_TEXT, "method session cipher credentials auth key"),
    (_COUNT, "key_bits chain_depth"),
    (_OPTION, "confirmable mutual ecdhe cookie tickets connection_id combined"),
    (_REAL, "tail_s loss delay_s retransmit_s server_retransmit_s"),
    (_COUNT, "mtu max_retransmit"),
    (_TEXT, "transport"),
    (_OPTION, "secured"),
    (_FLAG, "pcap for_study"),
    (_TEXT, "suite_lacks issuer_key"),
    (_COUNT, "issuer_bits"),
    (_REAL, "cpu_power_w"),
    (_TEXT, "cpu_power_from primitive"),
    (_COUNT, "message_bytes repeats"),
    (_REAL, "operation_s operation_j"),
    (_COUNT, "instructions handshake_instructions transaction_instructions"),
    (_COUNT, "operation_instructions mark_instructions"),
    (_REAL, "timeout_s"),
)
PHASE_COLUMNS = _columns(
    (_COUNT, "run"),
    (_TEXT, "phase"),
    (_REAL, "start_s duration_s charge_c energy_j energy_error_j trace_start_s"),
    (_TEXT, "source"),
    (_COUNT, "instructions"),
)
OPERATION_COLUMNS = _columns(
    (_COUNT, "run"),
    (_TEXT, "phase algorithm"),
    (_COUNT, "size count"),
    (_TEXT, "service"),
    (_REAL, "start_s duration_s energy_j energy_error_j cpu_energy_j"),
    (_TEXT, "source"),
    (_COUNT, "instructions"),
)
SERVER_OPERATION_COLUMNS = _columns(
    (_COUNT, "run"), (_TEXT, "algorithm"), (_COUNT, "count"), (_TEXT, "service"), (_REAL, "cpu_s")
)
SUMMARY_COLUMNS = _columns(
    (_TEXT, "case source metric"),
    (_COUNT, "n"),
    (_REAL, " ".join(Summary._fields[1:])),
    (_FLAG, "for_study"),
)
BASELINE_COLUMNS = _columns(
    (_TEXT, "state source"),
    (_FLAG, "valid"),
    (_TEXT, "reason power_save"),
    (_COUNT, "cpu_mhz"),
    (_REAL, "current_a duration_s zero_a floor_a"),
)
OUTLIER_COLUMNS = _columns((_COUNT, "run"), (_TEXT, "case source metric"), (_REAL, "value z"))


def typed(table: pd.DataFrame | None, columns: dict[str, str]) -> pd.DataFrame:
    table = pd.DataFrame() if table is None else table
    absent = {name: False for name in columns if columns[name] == _FLAG and name not in table}
    return table.assign(**absent).reindex(columns=list(columns)).astype(columns)
