"""Forecasts with their outcomes, checked and ready to score."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mtlib._errors import InputError
from mtlib.calibration.intervals import Bootstrap, codes
from mtlib.data.population import Floats
from mtlib.evidence import Evidence, Subject
from mtlib.evidence.tool import origin


class Forecasts:
    """Probabilities, and the 0 or 1 that came of each.

    `people` says whose each row is, so that intervals resample people. `parents` are the records
    that the cases were drawn from; by default, a data record of the outcomes alone.
    """

    def __init__(
        self,
        probability: ArrayLike,
        outcome: ArrayLike,
        *,
        people: ArrayLike | None = None,
        parents: Sequence[Evidence] = (),
        seed: int = 0,
    ) -> None:
        self.probability = probabilities(probability, "forecast")
        self.outcome = probabilities(outcome, "outcome")
        if len(self.probability) != len(self.outcome) or not len(self.outcome):
            raise InputError(f"cannot score {len(self.probability)} forecasts of {len(self.outcome)} outcomes")
        if (bad := np.flatnonzero(self.outcome % 1)).size:
            raise InputError(f"row {bad[0] + 1}: an outcome is 0 or 1, not {self.outcome[bad[0]]}")
        self.people, self.seed = None if people is None else codes(people), seed
        cases = fingerprint(self.outcome, () if self.people is None else self.people)
        self.parents = tuple(parents) or (
            Evidence(
                kind="data",
                observable="outcomes",
                value={"rows": len(self)},
                subject=Subject(data=cases),
                provenance=origin(),
            ),
        )
        stand_in = any(parent.subject.stand_in for parent in self.parents)
        self.subject = replace(self.parents[0].subject, cases=cases, stand_in=stand_in)

    def __len__(self) -> int:
        return len(self.outcome)

    @cached_property
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(len(self), self.people, seed=self.seed)


def probabilities(values: ArrayLike, what: str) -> Floats:
    """A column of numbers from 0 to 1, or an error that names the first row that is not."""
    try:
        column = np.array(values, float)
    except (TypeError, ValueError) as error:
        raise InputError(f"each {what} must be a number: {error}") from None
    if column.ndim != 1:
        raise InputError(f"expected one {what} a row, not an array of shape {column.shape}")
    if (bad := np.flatnonzero(~((column >= 0) & (column <= 1)))).size:
        raise InputError(f"row {bad[0] + 1}: the {what} {column[bad[0]]} is not between 0 and 1")
    return column


def fingerprint(*arrays: Any) -> str:
    """A short hash of numeric arrays, blind to differences beyond ten decimal places."""
    hashed = hashlib.sha256()
    for array in arrays:
        hashed.update(np.round(np.asarray(array, "<f8"), 10).tobytes())
    return hashed.hexdigest()[:24]
