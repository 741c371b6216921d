"""Mining: from a population, through pair counts and a rule, to a table of rules."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from mtlib._errors import InputError
from mtlib.data.population import HOLDS, OPPOSES, Ints, Population
from mtlib.mining.counts import PairCounts, count_pairs
from mtlib.mining.rules import BoundedLift, Mask, Pairs, RateOnly, Rule

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Rules(Pairs):
    """Mined rules, one for each position of the arrays, with the counts that they were read from.

    `antecedent` and `consequent` index `propositions`: the items, then, if `opposed`, their negations.
    """

    antecedent: Ints
    consequent: Ints
    counts: PairCounts
    opposed: bool = False

    @classmethod
    def at(cls, counts: PairCounts, antecedent: Ints, consequent: Ints, *, opposed: bool = False) -> "Rules":
        """The given pairs, with their figures read from `counts`."""
        support, refute, base_rate = _tables(counts, opposed)
        pair = antecedent, consequent
        return cls(support[pair], refute[pair], base_rate[consequent], antecedent, consequent, counts, opposed)

    @property
    def items(self) -> tuple[str, ...]:
        return self.counts.items

    @property
    def propositions(self) -> tuple[str, ...]:
        return self.items + tuple(f"not {item}" for item in self.items if self.opposed)

    def __len__(self) -> int:
        return len(self.antecedent)

    def __repr__(self) -> str:
        return f"<{len(self):,} rules over {len(self.items):,} items, from {self.counts.people:,} people>"

    def take(self, keep: Mask | Ints) -> "Rules":
        """Some of the rules, by mask or position."""
        columns = ("support", "refute", "base_rate", "antecedent", "consequent")
        return replace(self, **{name: getattr(self, name)[keep] for name in columns})

    def matrix(self) -> Mask:
        """The item map: True at [antecedent, consequent] for each rule."""
        table = np.zeros((len(self.propositions),) * 2, bool)
        table[self.antecedent, self.consequent] = True
        return table

    def fires(self, population: Population) -> Mask:
        """People × propositions: whether the person holds the antecedent of some rule for it."""
        stances = population.aligned(self.items).dense()
        held = np.hstack([stances == HOLDS, stances == OPPOSES]) if self.opposed else stances == HOLDS
        return np.asarray(held.astype(np.float32) @ self.matrix().astype(np.float32) > 0)

    def confirmed(self, held_out: Population, *, rule: Rule | None = None) -> "Rules":
        """The rules that pass again on other people, with figures from those people alone.

        Selection flatters a rule's rate in the sample that selected it; held-out people do not.
        """
        counts = count_pairs(held_out.aligned(self.items), opposed=self.opposed)
        again = Rules.at(counts, self.antecedent, self.consequent, opposed=self.opposed)
        return again.take(_judged(rule, again))

    def to_frame(self) -> "pd.DataFrame":
        """One row a rule, in item order. `lift` is rate less base rate."""
        import pandas as pd

        names = np.array(self.propositions, object)
        figures = ("support", "refute", "rate", "lower_bound", "base_rate", "lift")
        ends = {"antecedent": names[self.antecedent], "consequent": names[self.consequent]}
        return pd.DataFrame(ends | {name: getattr(self, name) for name in figures})

    def to_mlxtend(self) -> "pd.DataFrame":
        """The rules in the columns of mlxtend's `association_rules`, where `lift` is a ratio.

        A silence stays a silence: `confidence` is our rate and `consequent support` our base rate, both
        among those who answered the consequent, as is `antecedent support`. With no silences, every
        figure equals mlxtend's.
        """
        import pandas as pd

        answered = np.tile(self.counts.holders + self.counts.opposers, 2)[self.consequent]
        p, q, both = (self.support + self.refute) / answered, self.base_rate, self.support / answered
        names = [frozenset([name]) for name in self.propositions]
        with np.errstate(divide="ignore", invalid="ignore"):
            zhang, certainty = ((both - p * q) / np.maximum(both * (1 - p), p * (q - both)), self.lift / (1 - q))
            columns = {
                "antecedents": [names[j] for j in self.antecedent],
                "consequents": [names[j] for j in self.consequent],
                "antecedent support": p,
                "consequent support": q,
                "support": both,
                "confidence": self.rate,
                "lift": self.rate / q,
                "representativity": answered / self.counts.people,
                "leverage": both - p * q,
                "conviction": np.where(self.refute == 0, np.inf, (1 - q) / (1 - self.rate)),
                "zhangs_metric": np.where(np.isfinite(zhang), zhang, 0),
                "jaccard": both / (p + q - both),
                "certainty": np.where(q == 1, 0, certainty),
                "kulczynski": (self.rate + both / q) / 2,
            }
        return pd.DataFrame(columns)


def mine(
    population: Any,
    *,
    rule: Rule | None = None,
    opposed: bool = False,
    items: Iterable[object] | None = None,
    progress: bool = False,
) -> Rules:
    """Find the ordered pairs of items that pass `rule`, which is `BoundedLift()` by default.

    `population` is `PairCounts`, or anything that `count_pairs` takes, with its `items` and `progress`.
    The paper mines held → held; with `opposed`, "not P" and "not Q" are candidates too.

    >>> people = Population([[1, 1]] * 20 + [[-1, -1]] * 20, items=["tea", "jam"])
    >>> mine(people).to_frame()[["antecedent", "consequent", "support", "lift"]]
      antecedent consequent  support  lift
    0        tea        jam       20   0.5
    1        jam        tea       20   0.5
    """
    counts = population
    if not isinstance(counts, PairCounts):
        counts = count_pairs(population, opposed=opposed, items=items, progress=progress)
    support, refute, base_rate = _tables(counts, opposed)
    item = np.arange(len(base_rate), dtype=np.int32) % max(len(counts.items), 1)
    distinct = item[:, None] != item
    base_rate = np.broadcast_to(base_rate, distinct.shape)
    if rule is None or type(rule) in (RateOnly, BoundedLift):  # each pair is judged alone, so in place
        distinct &= _judged(rule, Pairs(support, refute, base_rate))
    else:
        distinct[distinct] = _judged(rule, Pairs(support[distinct], refute[distinct], base_rate[distinct]))
    antecedent, consequent = np.divmod(np.flatnonzero(distinct), len(item))
    pair = antecedent, consequent
    return Rules(support[pair], refute[pair], base_rate[pair], antecedent, consequent, counts, opposed)


def _judged(rule: Rule | None, pairs: Pairs) -> Mask:
    if rule is not None and not callable(rule):
        raise InputError(f"a rule is a function of the pairs, such as BoundedLift(), not {rule!r}")
    keep = np.asarray((rule or BoundedLift())(pairs))
    if keep.dtype != bool or keep.shape != pairs.support.shape:
        raise InputError(f"a rule must return True or False for each pair, not {keep.dtype} of shape {keep.shape}")
    return keep


def _tables(counts: PairCounts, opposed: bool) -> tuple[Ints, Ints, Any]:
    """Support, refute and base rate over the propositions."""
    if not opposed:
        return counts.support, counts.refute, counts.base_rates
    both, mixed, neither = counts.support, counts.refute, counts.both_opposed
    if neither is None:
        raise InputError("opposed rules need counts made with count_pairs(..., opposed=True)")
    return (
        np.block([[both, mixed], [mixed.T, neither]]),
        np.block([[mixed, both], [neither, mixed.T]]),
        np.concatenate([counts.base_rates, 1 - counts.base_rates]),
    )
