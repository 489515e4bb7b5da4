"""The answer: a few sentences, and one chart."""

import math
from collections.abc import Iterator, Mapping

from coapjoule_analysis.report.section import Block, Text, listing
from coapjoule_analysis.report.sections.curves import curve_chart
from coapjoule_analysis.report.sections.phases import overview_chart
from coapjoule_analysis.report.sections.security import is_unequal
from coapjoule_analysis.report.study import Study, estimate_in
from coapjoule_analysis.report.sweeps import Sweep, leading_sweep
from coapjoule_analysis.report.units import count, say
from coapjoule_analysis.statistics import Estimate
from coapjoule_analysis.suite_names import STUDY_FLAG


def blocks(study: Study) -> Iterator[Block]:
    if not study.cases:
        yield Text(_no_answer(study), "answer")
        yield from (Text(text, "caution") for text in _gaps(study))
        return
    sweep = leading_sweep(study)
    first, *rest = _of_sweep(study, sweep) if sweep else _of_cases(study)
    yield Text(first, "answer")
    if rest:
        yield Text(" ".join(rest))
    yield curve_chart(study, sweep) if sweep else overview_chart(study)
    yield from (Text(text, "caution") for text in cautions(study))


def _no_answer(study: Study) -> str:
    reasons = study.tables.runs["reason"].value_counts()
    if reasons.empty:
        return "The campaign has no runs yet."
    return f"No run was valid, so there is no result. The commonest reason: {reasons.index[0]}."


def _of_security(study: Study) -> Iterator[str]:
    quantity, costs = study.quantity, study.security_costs
    unseen = [case for case, row in costs.items() if row["n"] > 1 and not row["different"]]
    seen = {c: estimate_in(row, "difference") for c, row in costs.items() if c not in unseen}
    if seen:
        names = listing(map(study.provenance.flagged, unseen), 3)
        some = f" For {names} these runs detect no cost." * bool(unseen)
        cost = span(study, seen, quantity.unit)
        yield f"Above plain CoAP, security costs {cost} per run.{some}"
    elif unseen:
        yield f"These runs detect no cost of security in {quantity.noun}, above plain CoAP."
    if unseen:
        reach = Estimate(max(costs[case]["detectable"] for case in unseen))
        yield f"They could have missed a cost below {say(reach, quantity.unit, significant=2)}."
    forward = set(study.security[study.security["forward_secrecy"].fillna(False)]["case"])
    if forward and forward < seen.keys():
        least = min(forward, key=lambda case: seen[case].value)
        cost = say(seen[least], quantity.unit)
        yield f"With forward secrecy, the least cost is {cost} ({study.provenance.flagged(least)})."


def _of_cases(study: Study) -> Iterator[str]:
    quantity = study.quantity
    yield from _of_security(study)
    if study.has_wake and not study.security_costs:
        parts = {case: study.estimate(case, quantity.protocol) for case in study.cases}
        yield f"Without boot and Wi-Fi, a run takes {span(study, parts, quantity.unit)}."
    wholes = {case: study.estimate(case, quantity.whole) for case in study.cases}
    yield f"A whole run takes {span(study, wholes, quantity.unit)}."
    if study.has_wake and study.tables.metered:
        shares = [1 - study.estimate(c, quantity.protocol).value / wholes[c].value for c in wholes]
        ends = dict.fromkeys(_percent(share) for share in (min(shares), max(shares)))
        yield f"Boot and Wi-Fi are {' to '.join(ends)}\N{NO-BREAK SPACE}% of that."
    metric = f"transaction_{quantity.unit.lower()}"
    each = {case: study.estimate(case, metric) for case in _of_several_requests(study)}
    if each and all(estimate.value > 0 for estimate in each.values()):
        yield f"One transaction of several takes {span(study, each, quantity.unit)}."


def _of_several_requests(study: Study) -> list[str]:
    return [case for case, runs in study.runs_of.items() if (runs["requests"] > 1).any()]


def _of_sweep(study: Study, sweep: Sweep) -> Iterator[str]:
    """Its far end first, since that is where the protocols part."""
    quantity = study.quantity
    lossy = sweep.field == "loss" and study.tables.metered
    metric = "delivered_j" if lossy else quantity.whole
    for value in (sweep.values[-1], sweep.values[0]):
        cases = {s.label: s.cases[value] for s in sweep.series if value in s.cases}
        estimates = {label: study.estimate(case, metric) for label, case in cases.items()}
        known = {label: e for label, e in estimates.items() if math.isfinite(e.value)}
        where = f"With the {sweep.noun} at {say(value, sweep.unit)}"
        if not known:
            yield f"{where}, no message was delivered."
            continue
        subject = "a delivered message" if lossy else "a whole run"
        yield f"{where}, {subject} takes {span(study, known, quantity.unit)}."
        if silent := [label for label in estimates if label not in known]:
            yield f"There, {listing(silent)} delivered nothing."


def span(study: Study, estimates: Mapping[str, Estimate], unit: str) -> str:
    """From the least to the greatest. Their intervals are in the chart below."""
    ranked = sorted(estimates, key=lambda case: estimates[case].value)
    names = list(map(study.provenance.flagged, ranked))
    least, greatest = (say(estimates[case], unit) for case in (ranked[0], ranked[-1]))
    if least == greatest:
        return f"{least} ({listing(names, 3)})"
    return f"from {least} ({names[0]}) to {greatest} ({names[-1]})"


def _percent(share: float) -> str:
    return f"{100 * share:.{1 if share > 0.99 else 0}f}"


def cautions(study: Study) -> Iterator[str]:
    if study.provenance.caution:
        yield study.provenance.caution
    if not study.tables.metered:
        yield "No meter was used, so this report has times and no energy."
    if study.provenance.for_study:
        yield (
            f"The suites of the cases marked {STUDY_FLAG} are for study only. Most lack forward "
            "secrecy or an AEAD, and a product's build has none of them."
        )
    if is_unequal(study):
        yield "The cases do not give the same security. Read the next table before you rank them."
    if 0 < len(several := _of_several_requests(study)) < len(study.cases):
        names = listing(map(study.provenance.flagged, several), 3)
        yield f"The cases do not do the same work. These make several requests in a run: {names}."
    planned = map(study.tables.planned, study.cases)
    if any(case.get("loss") and case.get("confirmable") is False for case in planned):
        yield "A lost non-confirmable request waits for all of timeout_s, which sets its cost."
    if all(len(runs) == 1 for runs in study.runs_of.values()):
        yield "With one run of each case there are no intervals, and any difference may be chance."
    yield from _gaps(study)


def _gaps(study: Study) -> Iterator[str]:
    runs = study.tables.runs
    missing = sum(study.planned.values()) - int(runs["retry_of"].isna().sum())
    if missing > 0:
        yield (
            f"The campaign is unfinished: it lacks {count(missing, 'planned run')}. "
            "Go on with coapjoule run --resume --out DIR."
        )
    if study.cases and (empty := [case for case in study.planned if case not in study.cases]):
        yield f"There is no valid run of {listing(empty)}."
    if dropped := len(study.tables.outliers):
        yield f"Outliers are left out on request: {count(dropped, 'run')}, listed under Quality."
