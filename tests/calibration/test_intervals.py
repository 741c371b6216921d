import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from mtlib import InputError
from mtlib.calibration import mean, wilson


def test_wilson_at_the_boundaries():
    assert wilson(3, 3)[0] == pytest.approx(0.4385, abs=5e-5)
    assert wilson(38, 38) == (pytest.approx(0.9082, abs=5e-5), 1)
    assert wilson(0, 77) == (0, pytest.approx(0.0475, abs=5e-5))
    assert wilson(0, 0) == (0, 1)
    with pytest.raises(InputError, match="successes"):
        wilson(4, 3)


@given(st.integers(0, 10**6), st.integers(1, 10**6))
def test_wilson_agrees_with_statsmodels(successes, failures):
    expected = proportion_confint(successes, successes + failures, 2 * stats.norm.sf(1.96), method="wilson")
    assert wilson(successes, successes + failures) == pytest.approx(expected, abs=1e-12)


def test_clones_count_once():
    six = [0.1, 0.5, 0.2, 0.9, 0.4, 0.7]
    cloned = mean(six * 5, people=list("abcdef") * 5).uncertainty
    assert (cloned.n, cloned.n_effective) == (30, 6)
    assert cloned.interval == pytest.approx(mean(six, people=list("abcdef")).uncertainty.interval)
    ungrouped = mean(six * 5).uncertainty
    assert "ignores grouping" in ungrouped.method
    assert np.ptp(ungrouped.interval) < np.ptp(cloned.interval) / 2


@pytest.mark.parametrize(
    ("values", "people", "reason"),
    [([1, 0, 1, 1, 0], ["ann"] * 5, "two or more people"), ([1, 1, 1], [1, 2, 3], "do not vary")],
)
def test_no_interval_rather_than_one_of_no_width(values, people, reason):
    doubt = mean(values, people=people).uncertainty
    assert doubt.interval is None
    assert reason in doubt.method


@pytest.mark.parametrize("people", [40, 20_000])
def test_the_interval_is_near_students(people):
    values = np.random.default_rng(0).normal(size=people)
    low, high = stats.t.interval(0.95, people - 1, values.mean(), stats.sem(values))
    assert mean(values).uncertainty.interval == pytest.approx((low, high), abs=0.08 * (high - low))
