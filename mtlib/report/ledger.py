"""The reproduction ledger: each number that the paper reports, beside ours, with a computed verdict."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from mtlib.evidence import Evidence, Gauge
from mtlib.evidence.claims import agrees, quoted


class Claim(NamedTuple):
    """A row of the ledger. `id` is the name of our record, and `paper` the figure as printed, if any."""

    id: str
    section: str
    what: str
    paper: str
    standard_error: str


def read_ledger(path: Path) -> dict[str, Claim]:
    with path.open(encoding="utf-8", newline="") as file:
        return {row["id"]: Claim(**row) for row in csv.DictReader(file)}


def verdict(claim: Claim, record: Evidence | None) -> str:
    """Exact is equal at the digits printed. Close is inside our interval, once that is widened by the
    paper's rounding and by 1.96 of its standard errors."""
    if record is None or record.subject.stand_in or record.value is None:
        return "not checked"
    if record.gauge is Gauge.RAW_ONLY or not claim.paper:
        return "not comparable"
    if agrees(claim.paper, float(record)):
        return "exact"
    paper, rounding = quoted(claim.paper)
    low, high = record.uncertainty.interval or (float(record), float(record))
    slack = rounding + 1.96 * float(claim.standard_error or 0)
    return "close" if low - slack <= paper <= high + slack else "differs"


def claims(ledger: Mapping[str, Claim], names: Mapping[str, Evidence]) -> list[dict[str, Any]]:
    """The content of claims.json. A value from the stand-in is no measurement of a claim, and is left out."""
    rows = []
    for claim in ledger.values():
        record, paper = names.get(claim.id), quoted(claim.paper)[0] if claim.paper else None
        real = record if record is not None and not record.subject.stand_in else None
        rows.append(
            {
                "id": claim.id,
                "paper": int(paper) if paper is not None and claim.paper.replace(",", "").isdigit() else paper,
                "measured": None if real is None else real.value,
                "verdict": verdict(claim, record),
                "evidence": None if real is None else real.id,
            }
        )
    return rows


def disagreements(built: Mapping[str, Evidence], recorded: Mapping[str, Evidence]) -> dict[str, str]:
    """The names in `built` whose value or trust is not as recorded, timings aside.

    Counts must be equal. Other numbers may differ by 0.0005, as machines round differently.
    """
    found = {}
    for name, record in built.items():
        if name not in recorded:
            found[name] = "is not recorded"
        elif record.gauge is not Gauge.RAW_ONLY:
            then = recorded[name]
            near = (
                isinstance(record.value, float)
                and isinstance(then.value, float)
                and abs(record.value - then.value) <= 5e-4
            )
            if not (near or record.value == then.value) or record.trust != then.trust:
                found[name] = f"is {record.value} ({record.trust!s}), and was recorded as {then.value} ({then.trust!s})"
    return found


def moved(built: Mapping[str, Evidence], recorded: Mapping[str, Evidence]) -> list[str]:
    """The disagreeing names that have a recorded value to show beside them."""
    return [name for name in disagreements(built, recorded) if name in recorded]
