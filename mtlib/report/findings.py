"""What the numbers mean, in plain words. Each sentence cites its records with {ev} and {ci}."""

from collections.abc import Iterator, Mapping

import numpy as np

from mtlib.evidence import Evidence
from mtlib.experiments.audit import FEWEST_TO_FORECAST, Audit

MAX_EXCESS, MAX_FLOOR = 0.03, 0.05


def _span(record: Evidence) -> tuple[float, float]:
    return record.uncertainty.interval or (-np.inf, np.inf)


def calibration_finding(excess: Evidence, floor: Evidence) -> str:
    """Whether a score behaves as a probability: its calibration excess against 0.03."""
    if float(excess) > MAX_EXCESS and _span(excess)[0] > 0:
        return "does not behave as a probability"
    if float(floor) > MAX_FLOOR or float(excess) > MAX_EXCESS:
        return "may or may not behave as a probability (too few cases to tell)"
    return "behaves as a probability"


def skill_finding(skill: Evidence) -> str:
    """Whether a score beats the base rate: its skill's interval against 0."""
    if skill.value is None:
        return "has an undefined skill, because every outcome is the same and the base rate is never wrong"
    low, high = _span(skill)
    if skill.uncertainty.interval is None and (skill.uncertainty.n_effective or 0) >= FEWEST_TO_FORECAST:
        low = high = float(skill)  # ample cases, and no resample differs
    return (
        "beats the base rate"
        if low > 0
        else "does worse than the base rate"
        if high < 0
        else "cannot be told apart from the base rate"
    )


def rule_finding(records: Mapping[str, Evidence], name: str) -> tuple[str, str]:
    """A verdict on one rule, and its grounds.

    Shuffling keeps each item's popularity and destroys association. If half as many rules or more
    survive it, they follow popularity; if a tenth or fewer, structure.
    """
    found, null = float(records[f"{name}.rules"]), float(records[f"{name}.null_rules"])
    if not found:
        return (
            "finds no rule",
            "Either the items are unrelated, or there are too few people to show that they are not.",
        )
    verdict = (
        "finds popularity"
        if null >= found / 2
        else "finds structure"
        if null <= found / 10
        else "finds a mix of structure and popularity"
    )
    grounds = (
        f"It keeps {{ev}}`{name}.rules` rules, and {{ev}}`{name}.null_rules` once each item's answers are "
        "shuffled among people. "
        f"Its consequents are held by {{ev}}`{name}.consequent_base_rate:.0%` on average, against "
        "{ev}`data.mean_base_rate:.0%` for all items."
    )
    within = records.get(f"{name}.within_factor")
    if within is not None and within.value is not None:
        low = _span(within)[0] if within.uncertainty.interval else float(within)
        gain = (low - float(records["chance"])) / max(1 - float(records["chance"]), 1e-9)
        how = "well above" if gain > 0.25 else "only a little above" if gain > 0 else "not clearly above"
        grounds += f" {{ev}}`{name}.within_factor:.0%` of its rules stay within a factor of your key, {how} "
        grounds += "the {ev}`chance:.0%` expected by chance."
    return verdict, grounds


def too_small(audit: Audit) -> Iterator[str]:
    """The results that the sample cannot support."""
    records = audit.records
    if float(records["data.people"]) < 100:
        yield "The rules: with {ev}`data.people` people, only strong ones show, and a missing rule means little."
    for name in audit.rules:
        if f"{name}.within_factor" in records and 0 < float(records[f"{name}.rules"]) < 10:
            yield f"The within-factor rate of {name.replace('_', ' ')}: it rests on only {{ev}}`{name}.rules` rules."
    if not audit.groups:
        yield "The groups: none is drawn, since that takes four items and a rule under bounded lift."
    elif float(records["data.people"]) < 500:
        yield "The groups: with {ev}`data.people` people, expect some items to be misplaced."
    if audit.forecasts is None:
        yield f"Skill and calibration: measuring them takes {FEWEST_TO_FORECAST} people with two answers each."
        return
    if np.ptp(_span(records["held_out.skill"])) > 0.2:
        yield "The size of the skill: its interval is {ci}`held_out.skill`."
    if float(records["held_out.floor"]) > MAX_FLOOR:
        yield "Calibration: even a perfect forecaster would show an error of {ev}`held_out.floor` on so few cases."
