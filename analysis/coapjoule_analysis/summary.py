"""The rows of `summary`: each metric of a case, over its valid runs."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from coapjoule_analysis.errors import InputError
from coapjoule_analysis.rows import Row
from coapjoule_analysis.statistics import (
    Estimate,
    Summary,
    allowing_for,
    rate_of,
    ratio_of,
    summarise,
)
from coapjoule_analysis.trace import Samples

_METRICS = (
    *("energy_j", "protocol_j", "handshake_j", "transaction_j", "mean_current_a"),
    *("duration_s", "protocol_s", "handshake_s", "transaction_s", "throughput_bps", "server_s"),
    *("handshake_tx_bytes", "handshake_rx_bytes", "retransmissions", "peak_heap_bytes"),
    *("stack_bytes", "peak_current_a", "charge_c"),
)
_COUNTS = ("instructions", "handshake_instructions", "transaction_instructions")
_PER_OPERATION = ("operation_s", "operation_j")
PHASE_METRICS = {
    "energy_j": "phase_j",
    "duration_s": "phase_s",
    "instructions": "phase_instructions",
}
PER_DELIVERED = {"delivered_j": "energy_j", "delivered_protocol_j": "protocol_j"}
MOST_JITTER = 1.5
"""CoAP's ACK_RANDOM_FACTOR: the first wait is up to this many times the timer."""


def summarise_case(valid: pd.DataFrame, phases: pd.DataFrame) -> Iterator[Row]:
    metrics = (*_METRICS, *(_PER_OPERATION if is_primitive(valid) else ()))
    if valid["instructions"].notna().any():
        metrics += ("operation_instructions",) if is_primitive(valid) else _COUNTS
    further = further_loss(valid)
    summaries = {
        name: summarise(valid[name].dropna().to_numpy(float), further.get(name, 0.0))
        for name in metrics
    }
    summaries |= delivery(valid, further)
    for column, prefix in PHASE_METRICS.items():
        for phase, values in phase_totals(valid, phases, column).items():
            summaries[f"{prefix}:{phase}"] = summarise(values.to_numpy(float))
    for metric, summary in summaries.items():
        yield {"metric": metric, **summary._asdict()}


def phase_totals(valid: pd.DataFrame, phases: pd.DataFrame, column: str) -> pd.DataFrame:
    """A row for each of these runs, and a column for each phase, in the order of their coming."""
    own = phases[phases["run"].isin(valid["run"])].dropna(subset=column)
    totals = own.groupby(["run", "phase"])[column].sum().unstack("phase")
    # A run without the phase, such as one that never had to repeat, spent nothing on it.
    return totals.reindex(index=valid["run"], columns=own["phase"].unique()).fillna(0.0)


def per_run(valid: pd.DataFrame, phases: pd.DataFrame, metric: str) -> Samples:
    """A value for each of a case's valid runs, whose mean is that metric of the summary.

    A ratio of totals has no value in a run. It gets the ratio plus the run's pull on it.
    """
    prefix, _, phase = metric.partition(":")
    for column in (column for column, known in PHASE_METRICS.items() if known == prefix):
        totals = phase_totals(valid, phases, column)
        absent = np.full(len(valid), np.nan if totals.columns.empty else 0.0)
        return totals[phase].to_numpy(float) if phase in totals else absent
    if metric == "delivery_rate":
        return (valid["delivered"] / valid["requests"]).to_numpy(float, na_value=np.nan)
    column = PER_DELIVERED.get(metric, metric)
    if column not in valid or not pd.api.types.is_numeric_dtype(valid[column]):
        raise InputError(f"{metric!r} is no metric; name a numeric column of runs.csv")
    values: Samples = valid[column].to_numpy(float, na_value=np.nan)
    if metric not in PER_DELIVERED:
        return values
    delivered = valid["delivered"].to_numpy(float, na_value=np.nan)
    if not delivered.sum() > 0:
        return np.full(len(valid), np.nan)
    ratio = values.sum() / delivered.sum()
    return np.asarray(ratio + (values - ratio * delivered) / delivered.mean())


def is_primitive(runs: pd.DataFrame) -> bool:
    """Whether these runs repeat one cryptographic operation, with no protocol around it."""
    return bool(len(runs) and runs["primitive"].notna().all())


def is_lossy(valid: pd.DataFrame) -> bool:
    """Whether a run of this case may fail to deliver, and still be valid."""
    return bool((valid["loss"] > 0).any() or (valid["delivered"] < valid["requests"]).any())


def further_loss(valid: pd.DataFrame) -> dict[str, float]:
    """By column, what one more lost datagram could add to a case's dearest run.

    Each wait is twice the last, so the rare runs that set the mean are often not among those made.
    The next one is as long as the first and all since. A non-confirmable request's is the timeout.
    """
    if not is_lossy(valid) or valid["protocol_s"].isna().all():
        return {}
    longest = valid.iloc[int(valid["protocol_s"].argmax())]
    timers_s = longest[["retransmit_s", "server_retransmit_s"]].astype(float)
    wait_s = MOST_JITTER * timers_s.max() + longest["protocol_s"] - valid["protocol_s"].min()
    if not (wait_s < longest["timeout_s"] and valid["confirmable"].all()):
        wait_s = longest["timeout_s"]
    wait_j, wait_c = (wait_s * longest[f"protocol_{unit}"] / longest["protocol_s"] for unit in "jc")
    further = {"duration_s": wait_s, "energy_j": wait_j, "charge_c": wait_c}
    for unit, cost in (("s", wait_s), ("j", wait_j)):
        further[f"protocol_{unit}"] = cost
        further[f"handshake_{unit}"] = cost * valid["handshake_s"].any()
        further[f"transaction_{unit}"] = cost / longest["requests"]
    return further


def delivery(valid: pd.DataFrame, further: Mapping[str, float]) -> dict[str, Summary]:
    """Ratios of totals, so that the runs which delivered nothing are paid for."""
    summaries = dict.fromkeys(["delivery_rate", *PER_DELIVERED], Summary(0))
    counted = valid.dropna(subset=["delivered", "requests"])
    if counted.empty:
        return summaries
    delivered, requests = (counted[key].to_numpy(float) for key in ("delivered", "requests"))
    rate = rate_of(delivered, requests)
    summaries["delivery_rate"] = Summary(len(counted), *rate)
    each_run = Estimate(*(bound * requests.mean() for bound in rate)) if further else None
    for metric, column in PER_DELIVERED.items():
        if counted[column].notna().all():
            costs = counted[column].to_numpy(float)
            cost = ratio_of(costs, delivered, each_run)
            if further:
                cost = allowing_for(cost, costs, costs.max() + further[column], delivered)
            summaries[metric] = Summary(len(counted), *cost)
    return summaries
