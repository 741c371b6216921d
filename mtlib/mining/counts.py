"""Exact counts of how the stances on each pair of items occur together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mtlib.data.population import Floats, Ints, Population, share


@dataclass(frozen=True, eq=False)
class PairCounts:
    """All that mining needs to know of a population. Counts of separate people add up.

    `support[p, q]` people hold both p and q, and `refute[p, q]` hold p and oppose q.
    `both_opposed` is counted only on request, since the paper's rules do not use it.
    """

    items: tuple[str, ...]
    people: int
    support: Ints
    refute: Ints
    opposers: Ints
    both_opposed: Ints | None = None

    @property
    def holders(self) -> Ints:
        return self.support.diagonal()

    @property
    def base_rates(self) -> Floats:
        """holders / (holders + opposers) for each item; NaN where nobody answered."""
        return share(self.holders, self.holders + self.opposers)

    def aligned(self, items: Sequence[str]) -> "PairCounts":
        """The same counts over `items`, matched by name. An item that they lack counts zero."""
        if tuple(items) == self.items:
            return self
        position = {item: j for j, item in enumerate(self.items)}
        source = [position.get(item, -1) for item in items]

        def move(table: Ints) -> Ints:
            return np.pad(table, (0, 1))[np.ix_(*[source] * table.ndim)]

        both = None if self.both_opposed is None else move(self.both_opposed)
        return PairCounts(
            tuple(items), self.people, move(self.support), move(self.refute), move(self.opposers), both
        )

    def __add__(self, other: "PairCounts") -> "PairCounts":
        items = tuple(dict.fromkeys(self.items + other.items))
        a, b = self.aligned(items), other.aligned(items)
        both = None if a.both_opposed is None or b.both_opposed is None else a.both_opposed + b.both_opposed
        return PairCounts(
            items,
            a.people + b.people,
            a.support + b.support,
            a.refute + b.refute,
            a.opposers + b.opposers,
            both,
        )


def count_pairs(population: Population, *, opposed: bool = False) -> PairCounts:
    """Count every ordered pair of items."""
    stances = population.dense()
    held, against = (stances == 1).astype(float), (stances == -1).astype(float)
    both = (against.T @ against).astype(np.int64) if opposed else None
    support, refute = (held.T @ held).astype(np.int64), (held.T @ against).astype(np.int64)
    return PairCounts(
        population.items, len(population), support, refute, against.sum(0).astype(np.int64), both
    )
