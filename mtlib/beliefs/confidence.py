"""Confidence estimators: from a rule's record of verdicts to a number between 0 and 1."""

from dataclasses import dataclass
from typing import Protocol

PRIOR, PRIOR_WEIGHT = 0.35, 20


@dataclass(frozen=True, kw_only=True)
class Grounds:
    """What an estimator knows when an expectation is formed.

    A verdict on confidence x adds 1 − x to its source's weighted `wins`, or x to its `losses`;
    `supported` and `refuted` count the same verdicts plainly. `house` is the house rate over all sources.
    `trials` (support + refute) and `lower_bound` describe the rule that fired, and are 0 for a look-alike.
    """

    wins: float = 0.0
    losses: float = 0.0
    supported: int = 0
    refuted: int = 0
    house: float = PRIOR
    borrowed: bool = False
    trials: int = 0
    lower_bound: float = 0.0


class Estimator(Protocol):
    """Any function from the grounds of an expectation to its confidence."""

    def __call__(self, grounds: Grounds, /) -> float: ...


def house_rate(wins: float, losses: float) -> float:
    """(ΣW + 0.35·20) / (ΣW + ΣX + 20): the measured rate, shrunk toward the old constant.

    >>> house_rate(0, 0), house_rate(13, 7)
    (0.35, 0.5)
    """
    return (wins + PRIOR * PRIOR_WEIGHT) / (wins + losses + PRIOR_WEIGHT)


@dataclass(frozen=True, kw_only=True)
class _Bounded:
    """What the paper's estimators share. `anchor` is a constant, or None for the house rate."""

    anchor: float | None = None
    floor: float = 0.05
    ceiling: float = 0.60
    discount: float = 0.75

    def _anchor(self, grounds: Grounds) -> float:
        return grounds.house if self.anchor is None else self.anchor

    def _served(self, confidence: float, *, discounted: bool) -> float:
        return round(min(max(confidence, self.floor), self.ceiling) * (self.discount if discounted else 1), 2)


@dataclass(frozen=True, kw_only=True)
class Linear(_Bounded):
    """Table 2, row 1: 0.35 + 0.05·W − 0.08·X, clipped, then discounted if borrowed."""

    anchor: float | None = PRIOR

    def __call__(self, grounds: Grounds, /) -> float:
        score = self._anchor(grounds) + 0.05 * grounds.wins - 0.08 * grounds.losses
        return self._served(score, discounted=grounds.borrowed)


@dataclass(frozen=True, kw_only=True)
class Anchored(_Bounded):
    """Table 2, row 2: (W + 8·house) / (W + X + 8), clipped, then discounted if borrowed."""

    pseudo_count: float = 8

    def _shrunk(self, grounds: Grounds, weight: float) -> float:
        return (grounds.wins + weight * self._anchor(grounds)) / (grounds.wins + grounds.losses + weight)

    def __call__(self, grounds: Grounds, /) -> float:
        return self._served(self._shrunk(grounds, self.pseudo_count), discounted=grounds.borrowed)


@dataclass(frozen=True, kw_only=True)
class Penalised(Anchored):
    """Table 2, row 3: as `Anchored`, but borrowing raises the pseudo-count to 8 / 0.75 instead."""

    def __call__(self, grounds: Grounds, /) -> float:
        weight = self.pseudo_count / (self.discount if grounds.borrowed else 1)
        return self._served(self._shrunk(grounds, weight), discounted=False)


@dataclass(frozen=True, kw_only=True)
class RuleAnchored(Penalised):
    """The authors' later estimator: it shrinks toward (n·L + 60·house) / (n + 60), under a ceiling of 0.85."""

    ceiling: float = 0.85

    def _anchor(self, grounds: Grounds) -> float:
        return (grounds.trials * grounds.lower_bound + 60 * super()._anchor(grounds)) / (grounds.trials + 60)
