"""Hiding answers that people gave, to make questions whose outcome is known."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mtlib.data.population import HOLDS, SILENT, Ints, Stances


class Hidden(NamedTuple):
    """For each of `rows`: the stances left `known`, the items `asked`, and 1 for each that is `held`."""

    rows: Ints
    known: Stances
    asked: Ints
    held: Ints


def hide(stances: Stances, rng: np.random.Generator, *, hidden: int = 1, shown: ArrayLike | None = None) -> Hidden:
    """Hide `hidden` non-neutral answers of each person who has that many, and leave `shown` others (None: all).

    The choice depends on which items were answered, never on how.
    """
    order = np.argsort(rng.random(stances.shape) + (stances == SILENT), axis=1)
    place = np.argsort(order, axis=1)
    limit = stances.shape[1] if shown is None else np.reshape(shown, (-1, 1)) + hidden
    known = stances * ((place >= hidden) & (place < limit))
    rows = np.flatnonzero((stances != SILENT).sum(axis=1) >= hidden)
    asked = order[rows, :hidden]
    return Hidden(rows, known[rows], asked, (stances[rows[:, None], asked] == HOLDS).astype(np.int64))
