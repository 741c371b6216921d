"""The paper's harnesses, the scorecards of rules and estimators, and the audit."""

from mtlib.experiments.holdout import halves, held_out
from mtlib.experiments.scorecards import grade_estimator, grade_rule
from mtlib.experiments.trials import Trials

__all__ = ["Trials", "grade_estimator", "grade_rule", "halves", "held_out"]
