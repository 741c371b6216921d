"""Exact counts of how the stances on each pair of items occur together."""

import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from mtlib._errors import InputError, require
from mtlib.data.population import Floats, Ints, Population, share
from mtlib.mining.kernel import tally

BYTES_A_PAIR = 160  # the most that counting and then mining hold at once, when every pair is a rule
Advance = Callable[[int], None]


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

    def covariance(self) -> Floats:
        """The covariance of the stances, taken as the numbers 1, 0 and -1."""
        if self.both_opposed is None:
            raise InputError("this needs counts made with count_pairs(..., opposed=True)")
        people = max(self.people, 1)
        mean = (self.holders - self.opposers) / people
        products = self.support + self.both_opposed - self.refute - self.refute.T
        return np.asarray(products / people - np.outer(mean, mean))

    def aligned(self, items: Sequence[str]) -> "PairCounts":
        """The same counts over `items`, matched by name. An item that they lack counts zero."""
        if tuple(items) == self.items:
            return self
        position = {item: j for j, item in enumerate(self.items)}
        source = [position.get(item, -1) for item in items]

        def move(table: Ints) -> Ints:
            return np.pad(table, (0, 1))[np.ix_(*[source] * table.ndim)]

        both = None if self.both_opposed is None else move(self.both_opposed)
        return PairCounts(tuple(items), self.people, move(self.support), move(self.refute), move(self.opposers), both)

    def __add__(self, other: "PairCounts") -> "PairCounts":
        items = tuple(dict.fromkeys(self.items + other.items))
        check_vocabulary(len(items), opposed=self.both_opposed is not None and other.both_opposed is not None)
        a, b = self.aligned(items), other.aligned(items)
        both = None if a.both_opposed is None or b.both_opposed is None else a.both_opposed + b.both_opposed
        return PairCounts(
            items, a.people + b.people, a.support + b.support, a.refute + b.refute, a.opposers + b.opposers, both
        )


def count_pairs(
    population: Any, *, opposed: bool = False, items: Iterable[object] | None = None, progress: bool = False
) -> PairCounts:
    """Count every ordered pair of items, exactly.

    `population` is a `Population`; an iterable of them, which is read one chunk at a time and matched
    by item name; or a Dask array or data frame of stances, which is counted on the current cluster.
    `items` names a Dask array's columns. `progress` draws a bar on stderr as chunks are counted.

    >>> people = Population([[1, 1], [1, -1], [1, 0], [0, 1]], items=["tea", "jam"])
    >>> counts = count_pairs([people, people])
    >>> counts.support.tolist(), counts.refute.tolist()
    ([[6, 2], [2, 4]], [[0, 2], [0, 0]])
    """
    if hasattr(population, "__dask_graph__"):
        return _count_on_dask(population, opposed, items, progress)
    if items is not None:
        raise InputError("items= names the columns of a Dask array; a Population has its own item names")
    if isinstance(population, Population):
        return _count(population, opposed)
    is_table = hasattr(population, "shape")
    if is_table or isinstance(population, str | bytes) or not isinstance(population, Iterable):
        raise _uncountable(type(population).__name__)
    total = None
    with _bar(progress) as advance:
        for chunk in population:
            if not isinstance(chunk, Population):
                raise _uncountable(f"{type(population).__name__} of {type(chunk).__name__}")
            total = _count(chunk, opposed) if total is None else total + _count(chunk, opposed)
            advance(len(chunk))
    if total is None:
        raise InputError("there are no chunks to count; a stream can be read only once")
    return total


def check_vocabulary(width: int, *, opposed: bool = False) -> None:
    """Refuse more items than there is memory to mine. Opposed rules have four times the pairs."""
    limit = math.isqrt(_memory() // BYTES_A_PAIR) // (1 + opposed)
    if width > limit:
        raise InputError(
            f"{width:,} items are too many: the limit for {_memory() / 1e9:.1f} GB of memory is {limit:,} "
            f"items{' with opposed=True' * opposed}, since every pair is counted. Select fewer items"
        )


@cache
def _memory() -> int:
    """Bytes of memory: the machine's, or its container's if that is less; 8 GB if neither is known."""
    sizes = []
    if sys.platform != "win32":
        sizes.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            sizes.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(sizes, default=8 * 10**9)


def _count(population: Population, opposed: bool) -> PairCounts:
    width = len(population.items)
    check_vocabulary(width, opposed=opposed)
    holds, opposes = tally(population.stances, opposed)
    both = opposes[width:-1] if opposed else None
    return PairCounts(population.items, len(population), holds[:width], opposes[:width], opposes[-1], both)


def _count_block(block: Any, items: tuple[object, ...], opposed: bool) -> PairCounts:
    return _count(Population(block, items), opposed)


def _count_on_dask(table: Any, opposed: bool, items: Iterable[object] | None, progress: bool) -> PairCounts:
    """Count each block of rows where it lives, and add the counts up in a tree."""
    dask, distributed = require("dask", "dask"), require("distributed", "dask")
    if getattr(table, "ndim", None) != 2:
        raise InputError("Dask stances must be a people × items array or data frame")
    if hasattr(table, "columns"):
        items, blocks = table.columns if items is None else items, table.to_delayed()
    elif math.isnan(table.shape[1]):
        raise InputError("the Dask array's number of columns is unknown: call its compute_chunk_sizes()")
    else:
        blocks = table.rechunk({1: -1}).to_delayed().ravel()
    names = Population(np.zeros((0, table.shape[1]), np.int8), items).items
    check_vocabulary(len(names), opposed=opposed)
    parts = [dask.delayed(_count_block)(block, names, opposed) for block in blocks]
    sizes = [part.people for part in parts] if progress else []
    while len(parts) > 1:
        parts = [sum(parts[i + 1 : i + 2], start=parts[i]) for i in range(0, len(parts), 2)]
    try:
        client = distributed.get_client()
    except ValueError:  # no cluster, so Dask's own scheduler does the work
        client = None
    with _bar(progress) as advance:
        if client is None:
            total: PairCounts = parts[0].compute()
            advance(total.people)
        else:
            pending, *counted = client.compute([parts[0], *sizes])
            for size in distributed.as_completed(counted):
                advance(size.result())
            total = pending.result()
    return total


@contextmanager
def _bar(shown: bool) -> Iterator[Advance]:
    if not shown:
        yield lambda people: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    columns = "Counting", BarColumn(), "{task.completed:,.0f} people", TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda people: bar.advance(task, people)


def _uncountable(what: str) -> InputError:
    return InputError(
        f"cannot count a {what}: give a Population, an iterable of Populations, or a Dask array or data "
        "frame. Population(stances) wraps a table, and read_survey or stream_survey reads a file"
    )
