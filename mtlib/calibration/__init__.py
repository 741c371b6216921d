"""Scores, reliability and intervals."""

from mtlib.calibration.forecasts import Forecasts
from mtlib.calibration.intervals import mean, wilson
from mtlib.calibration.reliability import reliability_table
from mtlib.calibration.scores import brier, calibration, corp, score, skill

__all__ = ["Forecasts", "brier", "calibration", "corp", "mean", "reliability_table", "score", "skill", "wilson"]
