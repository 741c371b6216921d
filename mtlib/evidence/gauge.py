"""Comparing two records, which is allowed only within one frame."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from mtlib._errors import InputError
from mtlib.evidence.record import Evidence, Gauge, Uncertainty
from mtlib.evidence.tool import Check, Tool

COMPARISON = Tool("comparison", version=1)
_FRAME = {Gauge.INVARIANT: (), Gauge.COVARIANT: ("cases", "reference", "data"), Gauge.RAW_ONLY: ("machine",)}


class FrameError(InputError):
    """Two records were taken in different frames. `field` names what differs."""

    def __init__(self, field: str, first: object, second: object) -> None:
        super().__init__(f"these records cannot be compared: '{field}' differs ({first} against {second})")
        self.field = field


@COMPARISON.measures
def compare(
    first: Evidence, second: Evidence, *, by: Literal["difference", "ratio", "change"] = "difference"
) -> Evidence:
    """The difference, ratio or change (ratio − 1) of two measurements. Across frames, a `FrameError`.

    >>> compare(Evidence(observable="a.b", value=3), Evidence(observable="a.b", value=1)).value
    2.0
    """
    if by not in ("difference", "ratio", "change"):
        raise InputError(f"by is 'difference', 'ratio' or 'change', not {by!r}")
    fields = [(name, first, second) for name in ("observable", "version", "gauge")]
    fields += [(name, first.subject, second.subject) for name in _FRAME[first.gauge]]  # type: ignore[misc]
    for name, one, other in fields:
        if getattr(one, name) != getattr(other, name):
            raise FrameError(name, getattr(one, name), getattr(other, name))
    a, b = float(first), float(second)
    return COMPARISON.record(
        by,
        a - b if by == "difference" else a / b - (by == "change") if b else None,
        subject=replace(first.subject, stand_in=first.subject.stand_in or second.subject.stand_in),
        uncertainty=Uncertainty(method="no interval: see those of its two parents"),
        gauge=first.gauge,
        parents=(first, second),
    )


@COMPARISON.graded_by
def _known_pair() -> Iterator[Check]:
    six, two = (Evidence(observable="known.number", value=value) for value in (6, 2))
    yield Check.near("six less two", compare(six, two), 4)
    yield Check.near("six over two", compare(six, two, by="ratio"), 3)
    yield Check.near("from two to six", compare(six, two, by="change"), 2)
