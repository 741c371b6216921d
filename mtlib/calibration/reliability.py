"""Reliability: whether things given a probability happen that often. These are plain arrays."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft

from mtlib._errors import InputError
from mtlib.calibration.forecasts import Forecasts
from mtlib.data.population import Floats, Ints, share

if TYPE_CHECKING:
    import pandas as pd


def classes(probability: Floats, bins: int) -> Ints:
    """Equal classes, each closed below: 0.3 falls in [0.3, 0.4), however it was rounded, and 1 in the last."""
    if bins < 1:
        raise InputError(f"it takes one or more bins, not {bins}")
    return np.minimum(np.floor(probability * bins + 1e-9), bins - 1).astype(np.int64)


def reliability_table(forecasts: Forecasts, *, bins: int = 10) -> "pd.DataFrame":
    """For each class, empty ones included: its edges, count, mean forecast and observed rate.

    >>> reliability_table(Forecasts([0.9, 0.8, 0.2], [1, 1, 0]), bins=3)["count"].tolist()
    [1, 0, 2]
    """
    import pandas as pd

    where = classes(forecasts.probability, bins)
    count, edges = np.bincount(where, minlength=bins), np.linspace(0, 1, bins + 1)
    forecast, observed = (share(np.bincount(where, x, bins), count) for x in (forecasts.probability, forecasts.outcome))
    return pd.DataFrame(
        {"low": edges[:-1], "high": edges[1:], "count": count, "forecast": forecast, "observed": observed}
    )


def poisson_binomial(probability: ArrayLike) -> Floats:
    """The distribution of the number of successes among independent trials, along the last axis.

    >>> poisson_binomial([0.5, 0.5, 1.0]).round(2).tolist()
    [0.0, 0.25, 0.5, 0.25]
    """
    p = np.asarray(probability, float)
    trials = p.shape[-1]
    p = np.pad(p, [(0, 0)] * (p.ndim - 1) + [(0, 2 ** max(trials - 1, 0).bit_length() - trials)])
    factors = np.stack([1 - p, p], axis=-1)
    while factors.shape[-2] > 1:  # multiply the generating polynomials in pairs
        length = 2 * factors.shape[-1] - 1
        size = fft.next_fast_len(length, real=True)
        spectrum = fft.rfft(factors, size)
        factors = fft.irfft(spectrum[..., ::2, :] * spectrum[..., 1::2, :], size)[..., :length]
    return np.asarray(np.maximum(factors[..., 0, : trials + 1], 0))


def calibration_floor(probability: Floats, bins: int) -> float:
    """The calibration error expected of a perfect forecaster on these forecasts, computed exactly."""
    where, total = classes(probability, bins), 0.0
    for p in (probability[where == k] for k in range(bins)):
        total += poisson_binomial(p) @ np.abs(np.arange(len(p) + 1) - p.sum())
    return float(total / len(probability))


def isotonic(hits: NDArray[Any], counts: NDArray[Any]) -> Floats:
    """The non-decreasing fit to hits / counts, by pooling adjacent violators. NaN where the count is 0."""
    from scipy.optimize import isotonic_regression

    fitted, seen = np.full(len(counts), np.nan), counts > 0
    fitted[seen] = isotonic_regression(hits[seen] / counts[seen], weights=counts[seen]).x
    return fitted


def corp_curve(forecasts: Forecasts, *, draws: int = 200) -> "pd.DataFrame":
    """The CORP reliability curve (Dimitriadis, Gneiting and Jordan, 2021) at up to 200 forecast values.

    `low` and `high` are its pointwise 90% consistency band: where the curve would lie if each outcome
    were drawn independently at its stated probability.
    """
    import pandas as pd

    values, where, counts = np.unique(forecasts.probability, return_inverse=True, return_counts=True)
    shown = np.unique(np.searchsorted(values, np.linspace(values[0], values[-1], 200)))
    rng = np.random.default_rng(forecasts.seed)
    perfect = [isotonic(rng.binomial(counts, values), counts)[shown] for _ in range(draws)]
    low, high = np.quantile(perfect, [0.05, 0.95], axis=0)
    observed = isotonic(np.bincount(where, forecasts.outcome), counts)[shown]
    return pd.DataFrame({"forecast": values[shown], "observed": observed, "low": low, "high": high})
