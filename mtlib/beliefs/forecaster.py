"""A calibrated probability for any silence, from whichever answers are known."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from mtlib._errors import InputError
from mtlib.beliefs.discriminant import Discriminant
from mtlib.beliefs.expectation import Refusal
from mtlib.calibration.reliability import poisson_binomial
from mtlib.data.hiding import hide
from mtlib.data.population import HOLDS, OPPOSES, SILENT, Floats, Ints, Population, Stances
from mtlib.data.reading.coding import Coding
from mtlib.data.reading.survey import Survey, read_survey
from mtlib.evidence import Subject
from mtlib.mining.counts import PairCounts, count_pairs

IDENTITY = (1.0, 1.0, 0.0, 0.0)
_FOLDS, _LINK_CASES = 5, 10_000


class Forecast(NamedTuple):
    """The probability that an item is held, and the answers that moved it most, in log odds."""

    probability: float
    because: tuple[str, ...]


class Forecaster:
    """p = logistic(a · prior log odds + b · evidence + c · what reading silences as neutral adds + d).

    The evidence is a linear discriminant's, from pair counts, and (a, b, c, d) is the `link`.
    `Forecaster.fit(population)` learns both parts. `Forecaster(bank.counts())` needs no row of
    anyone's, but is overconfident until it is `calibrated` on rows of your own.

    >>> people = Population([[1, 1]] * 40 + [[1, -1]] * 10 + [[-1, 1]] * 10 + [[-1, -1]] * 40, ["tea", "jam"])
    >>> forecaster = Forecaster.fit(people)
    >>> round(forecaster.forecast({"tea": True}, "jam").probability, 1), str(forecaster.forecast({}, "jam"))
    (0.8, 'nothing-known')
    """

    def __init__(self, counts: PairCounts, *, link: Sequence[float] = IDENTITY) -> None:
        if len(link) != len(IDENTITY):
            raise InputError(f"a link is {len(IDENTITY)} numbers, not {link!r}")
        self.counts, self.items, self.link = counts, counts.items, tuple(map(float, link))
        self._model = Discriminant(counts)
        self._coding: Coding | None = None

    @staticmethod
    def fit(population: Population, *, seed: int = 0) -> "Forecaster":
        """Count the population, and fit the link on people left out of the counts, a fifth at a time."""
        rng = np.random.default_rng(seed)
        fold = rng.permutation(len(population)) % _FOLDS
        parts = [population.take(fold == k) for k in range(_FOLDS)]
        counts = [count_pairs(part, opposed=True) for part in parts]
        cases = []
        for k, part in enumerate(parts):
            first, *others = counts[:k] + counts[k + 1 :]
            cases.append(Forecaster(sum(others, first))._link_cases(part, _LINK_CASES // _FOLDS, rng))
        return _linked(sum(counts[1:], counts[0]), np.vstack(cases), population)

    def calibrated(self, population: Population, *, seed: int = 0) -> "Forecaster":
        """The same counts, with the link fitted on these people, who are best not among those counted."""
        cases = self._link_cases(population.aligned(self.items), _LINK_CASES, np.random.default_rng(seed))
        if not len(cases):
            raise InputError("these people have answered none of the forecaster's items")
        return _linked(self.counts, cases, population)

    def probabilities(self, known: Stances, asked: Ints) -> Floats:
        """The building block: people × items stances and people × a silent items give people × a
        probabilities, NaN where refused."""
        blocks = [self._weighed(known[rows], asked[rows])[0] for rows in self._blocks(len(known))]
        return np.concatenate(blocks) if blocks else np.zeros(asked.shape)

    def count(self, known: Stances, items: Ints) -> Floats:
        """The probability that 0, 1, 2... of one person's silent `items` are held; NaN if any is refused.

        It is the distribution for independent items, tilted toward the variance that they have once the
        correlation left between them, given the known answers, is allowed for.
        """
        chances = self.probabilities(known[None], items[None])[0]
        spread, distribution = np.sqrt(chances * (1 - chances)), poisson_binomial(chances)
        independent = spread @ spread + 1e-3  # the addition keeps near-certain answers from dividing by zero
        related = spread @ self._model.residual_correlation(known, items) @ spread + 1e-3
        tilt = (1 / independent - 1 / related) / 2 * (np.arange(len(items) + 1) - chances.sum()) ** 2
        distribution *= np.exp(np.minimum(tilt, 5))
        return np.asarray(distribution / distribution.sum())

    def refusal(self, known: Stances, item: int) -> Refusal:
        """Why `probabilities` gave NaN for one person and item."""
        if known[item] != SILENT:
            return Refusal.NOT_SILENT
        if not self._model.answered[item]:
            return Refusal.UNKNOWN_ITEM
        return Refusal.NO_GROUNDS if known.any() else Refusal.NOTHING_KNOWN

    def forecast(self, known: Mapping[str, bool], item: str) -> Forecast | Refusal:
        """One silence, given what is held (True) and opposed (False). Unfamiliar answers are ignored."""
        if not all(isinstance(holds, bool | np.bool_) for holds in known.values()):
            raise InputError("each known answer is True (holds) or False (opposes); leave a silence out")
        if item not in self.items:
            return Refusal.UNKNOWN_ITEM
        stances = [(HOLDS if known[name] else OPPOSES) if name in known else SILENT for name in self.items]
        return next(self._explained(np.array([stances], np.int8), np.array([[self.items.index(item)]])))[2]

    def predict(self, people: Population) -> pd.DataFrame:
        """A row for each silence: row (the person's id), item, probability, refusal, because.

        Items are matched by name. One that these people were never asked is a silence too.
        """
        stances = people.aligned(self.items).dense()
        every = np.broadcast_to(np.arange(len(self.items)), stances.shape)
        said = [
            (row, self.items[item], answer)
            for row, item, answer in self._explained(stances, every)
            if answer is not Refusal.NOT_SILENT
        ]
        foreign = [item for item in people.items if item not in self.items]
        said += [
            (row, foreign[j], Refusal.UNKNOWN_ITEM) for row, j in np.argwhere(people.aligned(foreign).dense() == SILENT)
        ]
        rows = [
            (people.ids[row], item, np.nan, str(answer), "")
            if isinstance(answer, Refusal)
            else (people.ids[row], item, answer.probability, "", "; ".join(answer.because))
            for row, item, answer in sorted(said, key=lambda entry: entry[0])
        ]
        return pd.DataFrame(rows, columns=["row", "item", "probability", "refusal", "because"])

    def fill(self, answers: pd.DataFrame, **reading: Any) -> pd.DataFrame:
        """The chance that each item is held, under the frame's own index: 1 or 0 where it was answered,
        a probability in each silence, and NaN where refused.

        The frame is coded as the training survey was, unless `reading` gives `read_survey` other options.
        """
        if self._coding is None and not reading.keys() & {"scale", "labels"}:
            raise InputError('say how the answers are coded: pass scale="1-5", scale="-1-1" for stances, or labels=')
        like = Survey(np.zeros((0, len(self.items)), np.int8), self.items, [], Subject(), self._coding or Coding())
        people = read_survey(answers, **{"like": like, "min_answers": 0, "notes": lambda _: None, **reading})
        stances = people.aligned(self.items).dense()
        chances = self.probabilities(stances, np.broadcast_to(np.arange(len(self.items)), stances.shape))
        index = answers.index if len(people) == len(answers) else people.ids
        return pd.DataFrame(np.where(stances == SILENT, chances, stances == HOLDS), index, list(self.items))

    def _blocks(self, people: int) -> Iterator[slice]:
        step = max(1, 2**18 // max(len(self.items), 1) ** 2)
        return (slice(start, start + step) for start in range(0, people, step))

    def _weighed(self, known: Stances, asked: Ints) -> tuple[Floats, Floats, Ints]:
        evidence, pushes, items = self._model.weigh(known, asked)
        a, b, c, d = self.link
        answered = known != SILENT
        grounded = (self._model.together[asked] & answered[:, None, :]).any(axis=2)
        speaks = grounded & ~answered[np.arange(len(known))[:, None], asked]
        chances = expit(a * self._model.prior[asked] + b * evidence[0] + c * evidence[1] + d)
        return np.where(speaks, chances, np.nan), b * pushes[0] + c * pushes[1], items

    def _explained(self, known: Stances, asked: Ints) -> Iterator[tuple[int, int, Forecast | Refusal]]:
        for rows in self._blocks(len(known)):
            chances, pushes, items = self._weighed(known[rows], asked[rows])
            strongest = np.argsort(-np.abs(pushes), axis=2)[:, :, :3]
            for (i, k), chance in np.ndenumerate(chances):
                row = rows.start + i
                if np.isnan(chance):
                    yield row, asked[row, k], self.refusal(known[row], asked[row, k])
                    continue
                movers = ((items[i, m], pushes[i, k, m]) for m in strongest[i, k] if pushes[i, k, m])
                because = (
                    f"{'holds' if known[row, j] > 0 else 'opposes'} {self.items[j]} ({push:+.2f})" for j, push in movers
                )
                yield row, asked[row, k], Forecast(float(chance), tuple(because))

    def _link_cases(self, people: Population, most: int, rng: np.random.Generator) -> Floats:
        """Rows of (prior, two layers of evidence, 1, outcome, weight), with from one answer to all known."""
        most = most * 200**2 // max(len(self.items), 200) ** 2  # each case costs a solve of this size
        draws = np.resize(rng.permutation(len(people)), min(max(most, 50), 8 * len(people)))
        shown = rng.integers(1, len(self.items) + 1, len(draws))
        _, known, asked, held = hide(people.take(draws).dense(), rng, shown=shown)
        evidence = [self._model.weigh(known[rows], asked[rows])[0][:, :, 0].T for rows in self._blocks(len(known))]
        ones = np.ones(held.shape)
        weight = ones * min(1, 4 * len(people) / max(len(draws), 1))
        return np.hstack([self._model.prior[asked], np.vstack([np.zeros((0, 2)), *evidence]), ones, held, weight])


def _linked(counts: PairCounts, cases: Floats, rows: Population) -> Forecaster:
    """A forecaster with its link fitted, which remembers how `rows` were coded if they can tell."""
    forecaster = Forecaster(counts, link=_fitted_link(cases))
    forecaster._coding = rows.coding if isinstance(rows, Survey) else None if rows.subject.coding else Coding((-1, 1))
    return forecaster


def _fitted_link(cases: Floats) -> list[float]:
    """Logistic regression, with a normal prior of deviation ⅓ about the identity for when cases are few."""
    from scipy.optimize import minimize

    x, y, weight = cases[:, :-2], cases[:, -2], cases[:, -1]

    def loss(link: Floats) -> tuple[Any, Any]:
        z, drift = x @ link, link - IDENTITY
        return weight @ (np.logaddexp(0, z) - y * z) + 4.5 * drift @ drift, x.T @ (weight * (expit(z) - y)) + 9 * drift

    return list(minimize(loss, IDENTITY, jac=True, method="BFGS").x.round(4))
