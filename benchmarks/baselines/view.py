"""The findings as text tables."""

from collections import Counter
from collections.abc import Mapping, Sequence

from coapjoule_rig.views.tables import print_table, results_console

from .targets import OURS, Check, Findings
from .theirs import MBEDTLS, WOLFSSL, WOLFSSL_X86

FUNCTIONS_SHOWN = 12


def show(findings: Sequence[Findings], targets: Mapping[str, Sequence[Check]]) -> None:
    _table(
        "Instructions in millions, and their ratio to ours", {f.name: _counts(f) for f in findings}
    )
    shared = [found for found in findings if found.needs]
    wire = {
        f.name: {client: " / ".join(map(str, own.wire)) for client, own in f.needs.items()}
        for f in shared
    }
    _table("Bytes / packets / round trips", wire)
    _table("Peak heap in bytes (stack)", {found.name: _memory(found) for found in findings})
    _table("Targets, each with its worst case", {t: _verdict(own) for t, own in targets.items()})
    console = results_console()
    for target, own in targets.items():
        if missed := [check.case for check in own if not check.met]:
            console.print(f'"{target}" is missed in: {", ".join(missed)}.', soft_wrap=True)
    console.print("All code is 32-bit x86. These are instruction counts, not joules on a board.")


def show_profile(title: str, by_function: Counter[str], total: int) -> None:
    rows = {
        name: {"instructions": f"{own:,}", "%": f"{100 * own / total:.1f}"}
        for name, own in by_function.most_common(FUNCTIONS_SHOWN)
    }
    _table(title, rows)


def _table(title: str, rows: Mapping[str, Mapping[str, str]]) -> None:
    headings = dict.fromkeys(heading for cells in rows.values() for heading in cells)
    columns = {name: [cells.get(name, "-") for cells in rows.values()] for name in headings}
    if rows:
        print_table(results_console(), title, {"": list(rows)}, columns)


def _counts(found: Findings) -> dict[str, str]:
    counts, conduct = found.instructions, found.conduct
    cells = {
        OURS: f"{counts[OURS] / 1e6:.3f}",
        "range, %": f"{100 * conduct['spread']:.2f}",
        "marks, %": f"{100 * conduct['in_marks'] / counts[OURS]:.2f}",
        "a mark": f"{conduct['in_marks'] / conduct['marks']:.0f}",
    }
    return cells | {
        client: f"{counts[client] / 1e6:.1f} ({counts[client] / counts[OURS]:.1f})"
        for client in (WOLFSSL, WOLFSSL_X86, MBEDTLS)
        if client in counts
    }


def _memory(found: Findings) -> dict[str, str]:
    return {OURS: f"{found.conduct['heap_bytes']:.0f}"} | {
        client: f"{own.heap_bytes or '-'} ({own.stack_bytes})"
        for client, own in found.needs.items()
    }


def _against(check: Check) -> str:
    return f"{check.ours:,.0f} / {check.limit:,.0f}"


def _verdict(own: Sequence[Check]) -> dict[str, str]:
    word = "met" if own[0].met else "MISSED"
    return {
        "case": own[0].case,
        "ours / limit": _against(own[0]),
        "verdict": f"{word}, {sum(check.met for check in own)}/{len(own)}",
    }
