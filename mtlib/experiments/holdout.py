"""Skill on people not trained on, outside the sealed bench."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from mtlib._errors import InputError, require
from mtlib.beliefs.forecaster import Forecaster
from mtlib.calibration.forecasts import Forecasts
from mtlib.calibration.scores import calibration, skill
from mtlib.data.hiding import hide
from mtlib.data.population import HOLDS, SILENT, Floats, Ints, Population, Stances
from mtlib.evidence import Evidence
from mtlib.experiments.trials import Guesses, Trials


class Model(Protocol):
    """Anything with `Forecaster.probabilities`."""

    def probabilities(self, known: Stances, asked: Ints) -> Floats: ...


class HeldOut(NamedTuple):
    """The forecasts, and their `skill` against each item's base rate, with all of `calibration`."""

    forecasts: Forecasts
    scores: dict[str, Evidence]


def halves(population: Population, *, seed: int = 0) -> tuple[Population, Population]:
    """The people split at random, into one half to train on and one to score."""
    first, second = np.array_split(np.random.default_rng(seed).permutation(len(population)), 2)
    return population.take(first, split=f"training half, seed {seed}"), population.take(
        second, split=f"held-out half, seed {seed}"
    )


def held_out(
    train: Population,
    test: Population,
    *,
    model: Model | None = None,
    shown: int | None = None,
    base_rates: Floats | None = None,
    seed: int = 0,
) -> HeldOut:
    """Hide one answer of each test person, show `shown` others (None: all), and forecast it.

    `model` is by default a `Forecaster` fitted on `train`, and `base_rates` are by default those of
    `train`. A refusal leaves the base rate in place.
    """
    rows, known, asked, held = hide(test.aligned(train.items).dense(), np.random.default_rng(seed), shown=shown)
    if not rows.size:
        raise InputError("none of the people to be scored has an answer to hide")
    chances = (model or Forecaster.fit(train, seed=seed)).probabilities(known, asked)[:, 0]
    base = np.nan_to_num(train.base_rates() if base_rates is None else base_rates, nan=0.5)[asked[:, 0]]
    served = np.where(np.isnan(chances), base, chances)
    forecasts = Forecasts(served, held[:, 0], people=rows, parents=[test.record, train.record], seed=seed)
    scored = skill(forecasts, reference=base, name="each item's base rate")
    return HeldOut(forecasts, {"skill": scored, **calibration(forecasts)})


def on_paper_cases(trials: Trials, guesses: Guesses, fit: Callable[[Population], Model]) -> Forecasts:
    """Forecast the very guesses that the paper scored, with a model fitted on each trial's peers."""
    chances, items = [], trials.population.items
    for trial in guesses.made.trial.unique():
        made = guesses.made[guesses.made.trial == trial]
        known = trials.population.dense()[made.person]
        asked = np.array([[items.index(item)] for item in made.item])
        np.put_along_axis(known, asked, SILENT, axis=1)
        chances.append(fit(trials.peers(trial)).probabilities(known, asked)[:, 0])
    return guesses.forecasts(np.concatenate(chances))


class ItemRegressions:
    """A yardstick: scikit-learn's logistic regression, with its defaults, of each item on all the others."""

    def __init__(self, population: Population) -> None:
        regression, stances = require("sklearn.linear_model", "book").LogisticRegression, population.dense()
        self._weights, self._intercepts = np.zeros((stances.shape[1],) * 2), np.zeros(stances.shape[1])
        for item in range(stances.shape[1]):
            answered = stances[stances[:, item] != SILENT].astype(float)
            held, answered[:, item] = answered[:, item] == HOLDS, SILENT
            fitted = regression(solver="newton-cholesky").fit(answered, held)
            self._weights[item], self._intercepts[item] = fitted.coef_[0], fitted.intercept_[0]

    def probabilities(self, known: Stances, asked: Ints) -> Floats:
        return np.asarray(
            1 / (1 + np.exp(-(self._weights[asked] * known[:, None, :]).sum(axis=2) - self._intercepts[asked]))
        )
