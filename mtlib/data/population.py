"""People by items, in three states."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from mtlib._errors import InputError
from mtlib.evidence import Evidence, Subject
from mtlib.evidence.tool import origin

if TYPE_CHECKING:
    import pandas as pd

HOLDS, SILENT, OPPOSES = 1, 0, -1
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Stances = NDArray[np.int8]


class Population:
    """A people × items table of stances: 1 holds, -1 opposes, 0 silent. A silence is never a no.

    `stances` is an array, a data frame or a scipy.sparse matrix, and is copied. `ids` label the
    people (by default a frame's index, or 0, 1, 2...). `subject` says where they came from.

    >>> people = Population([[1, 1], [1, -1], [1, 0], [0, 1]], items=["tea", "jam"])
    >>> len(people), people.base_rates().round(2).tolist()
    (4, [1.0, 0.67])
    """

    def __init__(
        self,
        stances: Any,
        items: Iterable[object] | None = None,
        *,
        ids: ArrayLike | None = None,
        subject: Subject | None = None,
    ) -> None:
        if hasattr(stances, "columns"):
            items = stances.columns if items is None else items
            ids = stances.index if ids is None else ids
        self.stances: Any = _checked(stances)
        people, width = self.stances.shape
        self.items = tuple(map(str, items)) if items is not None else tuple(f"Q{j + 1}" for j in range(width))
        self.ids: NDArray[Any] = np.arange(people) if ids is None else np.asarray(ids)
        self.subject = subject or Subject()
        if len(self.items) != width or len(self.ids) != people:
            raise InputError(f"{people} × {width} stances have {len(self.ids)} ids and {len(self.items)} item names")
        if len(set(self.items)) != width:
            raise InputError(f"the item name {Counter(self.items).most_common(1)[0][0]!r} is used twice")

    def __len__(self) -> int:
        return int(self.stances.shape[0])

    def __repr__(self) -> str:
        return f"<Population of {len(self):,} people and {len(self.items):,} items>"

    def dense(self) -> Stances:
        """The stances as an int8 array, which for a sparse population is a new and larger one."""
        return np.asarray(self.stances.toarray() if sparse.issparse(self.stances) else self.stances)

    def to_frame(self) -> "pd.DataFrame":
        """The stances as a data frame, indexed by `ids`."""
        import pandas as pd

        return pd.DataFrame(self.dense(), index=self.ids, columns=list(self.items))

    def answers(self) -> Ints:
        """How many items each person holds or opposes."""
        return np.asarray((self.stances != SILENT).sum(axis=1))

    def base_rates(self) -> Floats:
        """holders / (holders + opposers) for each item; NaN where nobody answered."""
        return share((self.stances == HOLDS).sum(axis=0), (self.stances != SILENT).sum(axis=0))

    def take(self, rows: slice | ArrayLike, *, split: str = "") -> "Population":
        """Some of the people, by position or mask. `split` describes the choice on evidence cards."""
        picked: Any = rows if isinstance(rows, slice) else np.arange(len(self))[cast(Any, rows)]
        subject = replace(self.subject, split=split) if split else self.subject
        return Population(self.stances[picked], self.items, ids=self.ids[picked], subject=subject)

    def with_answers(self, least: int) -> "Population":
        """The people who hold or oppose at least `least` items."""
        keep = np.flatnonzero(self.answers() >= least)
        subject = replace(self.subject, filter=f"{least} or more non-neutral answers")
        return Population(self.stances[keep], self.items, ids=self.ids[keep], subject=subject)

    def aligned(self, items: Sequence[str]) -> "Population":
        """The same people over `items`, matched by name. An item that they lack is silent."""
        if tuple(items) == self.items:
            return self
        position = {item: j for j, item in enumerate(self.items)}
        shared = [j for j, item in enumerate(items) if item in position]
        source = [position[items[j]] for j in shared]
        move = sparse.csr_array((np.ones(len(shared), np.int8), (source, shared)), (len(position), len(items)))
        return Population(self.stances @ move, items, ids=self.ids, subject=self.subject)

    @cached_property
    def record(self) -> Evidence:
        """The data record that measurements on these people descend from. It holds a hash, and no row."""
        hashed = hashlib.sha256(json.dumps(self.items).encode())
        step = max(1, 2**24 // max(1, len(self.items)))
        for start in range(0, len(self), step):
            block = self.stances[start : start + step]
            hashed.update((block.toarray() if sparse.issparse(block) else block).tobytes())
        return Evidence(
            kind="data",
            observable="population",
            value={"people": len(self), "items": len(self.items)},
            subject=replace(self.subject, data=hashed.hexdigest()[:24]),
            provenance=origin(),
        )


def share(part: ArrayLike, whole: ArrayLike) -> Floats:
    """part / whole, and NaN where the whole is zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.asarray(whole) == 0, np.nan, np.divide(part, whole))


def _checked(stances: Any) -> Any:
    """A private int8 copy, dense or CSR, of a table that holds only the three stances."""
    if sparse.issparse(stances):
        table = sparse.csr_array(stances, copy=True)
        table.sum_duplicates()
        table.eliminate_zeros()
        values = table.data
    else:
        try:
            table = values = np.asarray(stances)
        except ValueError:
            raise InputError("stances must be a people × items table, with rows of equal length") from None
    if table.ndim != 2:
        raise InputError(f"stances must be a people × items table, not of shape {table.shape}")
    if values.dtype == bool:
        raise InputError("True and False do not tell opposition from silence: code stances as 1, -1 and 0")
    in_range = values.dtype.kind in "iu" and (not values.size or (values.min() >= -1 and values.max() <= 1))
    if not in_range and (bad := values[~np.isin(values, (HOLDS, SILENT, OPPOSES))]).size:
        raise InputError(
            f"a stance is 1 (holds), -1 (opposes) or 0 (silent), not {bad[:1].tolist()[0]!r}; "
            "read_survey codes raw answers"
        )
    if sparse.issparse(table):
        return table.astype(np.int8, copy=False)
    table = table.astype(np.int8, order="C")
    table.flags.writeable = False
    return table
