"""The paper's designs in plain Python, to time the engine against. Each gets the engine's answer."""

import heapq
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mtlib._errors import InputError
from mtlib.beliefs.installation import Installation
from mtlib.beliefs.lookalikes import NEAREST, SCALE, THRESHOLD, feature_weights
from mtlib.beliefs.store import AssertionStore, State
from mtlib.data.population import HOLDS, OPPOSES, Population
from mtlib.mining.counts import PairCounts
from mtlib.mining.miner import Rules, mine

MINERS = ("kernel", "bitmasks", "sets", "vocabulary walk")


def miner(design: str, population: Population) -> Callable[[], Rules]:
    """A call that mines `population`. The kernel starts from the stances; the others' input is prebuilt.

    "vocabulary walk" is bitmasks with the cubic defect: each pair searches for its consequent's opposite.
    """
    if design not in MINERS:
        raise InputError(f"there is no miner {design!r}; choose from {', '.join(MINERS)}")
    if design == "kernel":
        return lambda: mine(Population(population.stances, population.items))
    stances = population.dense().T
    size: Callable[[Any], int] = len if design == "sets" else int.bit_count
    members = _set if design == "sets" else _bitmask
    holders = [members(column == HOLDS) for column in stances]
    opposers = [members(column == OPPOSES) for column in stances]
    vocabulary = range(len(stances))

    def walk(item: int) -> Any:
        (found,) = [opposers[other] for other in vocabulary if other == item]
        return found

    def run() -> Rules:
        opposite = walk if design == "vocabulary walk" else opposers.__getitem__
        support = [[size(p & q) for q in holders] for p in holders]
        refute = [[size(p & opposite(q)) for q in vocabulary] for p in holders]
        tables = np.array(support), np.array(refute), np.array([size(q) for q in opposers])
        return mine(PairCounts(population.items, len(population), *tables))

    return run


def _set(chosen: Any) -> Any:
    return set(np.flatnonzero(chosen).tolist())


def _bitmask(chosen: Any) -> Any:
    return int.from_bytes(np.packbits(chosen).tobytes())


Feature = int  # 2 × proposition + holds


class Pass(NamedTuple):
    """Each subject's look-alikes by row, and the (row, proposition) silences still open to a loan."""

    look_alikes: list[list[int]]
    undecided: set[tuple[int, int]]


def old_pass(installation: Installation) -> Pass:
    """Compare every subject with every other, then list the whole store for each target and look-alike."""
    store = installation._store
    numbers = store.vocabulary.numbers
    features = [
        {2 * numbers[claim] + (state is State.TRUE) for claim, state in store.claims(subject).items()}
        for subject in store.subjects.names
    ]

    def lent(other: int) -> set[Feature]:
        listing = zip(*(column.tolist() for column in store.scan()), strict=True)
        return {2 * proposition + holds for row, proposition, holds in listing if row == other}

    return _pass(installation, features, lent, indexed=False)


def indexed_pass(installation: Installation) -> Pass:
    """The paper's revision: scan once, and compare only subjects that an inverted index shows to overlap."""
    features = _features(installation._store)
    return _pass(installation, features, features.__getitem__, indexed=True)


def _features(store: AssertionStore) -> list[set[Feature]]:
    features: list[set[Feature]] = [set() for _ in store.subjects.names]
    for row, proposition, holds in zip(*(column.tolist() for column in store.scan()), strict=True):
        features[row].add(2 * proposition + holds)
    return features


def _pass(
    installation: Installation, features: list[set[Feature]], lent: Callable[[int], set[Feature]], *, indexed: bool
) -> Pass:
    """Look-alikes only, on a store without contradictions or opposites, as in the paper's timings."""
    names, claims = installation._store.subjects.names, installation._store.vocabulary.names
    index: dict[Feature, set[int]] = defaultdict(set)
    for row, own in enumerate(features):
        for feature in own:
            index[feature].add(row)
    weights = feature_weights(np.array([len(rows) for rows in index.values()]), len(names))
    weight = dict(zip(index, weights.tolist(), strict=True)).__getitem__
    live, result = installation._hypotheses.live, Pass([], set())
    for target, own in enumerate(features):
        others = set().union(*(index[f] for f in own)) if indexed else range(len(names))
        scored = [(-sum(map(weight, own & features[o])), names[o], o) for o in others if o != target]
        nearest = [other for score, _, other in heapq.nsmallest(NEAREST, scored) if -score >= THRESHOLD * SCALE]
        result.look_alikes.append(nearest)
        for other in nearest:
            for feature in lent(other) - own:
                if feature ^ 1 not in own and (names[target], claims[feature // 2]) not in live:
                    result.undecided.add((target, feature // 2))
    return result
