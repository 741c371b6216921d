"""The counting kernel: one matrix product gives two exact counts for every pair of items.

Code an answer as 1, and add 2^k if it opposes. The product of "holds P" with that code for Q then has
the holders of P who answered Q in its low k bits, and those who oppose Q above them. With k = 12 and
at most 4,095 people at a time, every sum is an integer below 2^24, which float32 holds exactly.
"""

import operator
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial, reduce
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import ThreadpoolController

from mtlib.data.population import HOLDS, OPPOSES, Ints

_DENSE_BITS, _SPARSE_BITS = 12, 20
_TINY = 2**18  # multiplications below which BLAS keeps to one thread by itself
_SHARE = 2**23  # multiplications that repay waking a thread
_WIDE = 1024  # items past which a table for each thread costs more than leaving threads to BLAS
_LIMITING = threading.Lock()


def tally(stances: Any, opposed: bool) -> Ints:
    """Counts of shape (2, conditions, items): who holds each item, then who opposes it.

    The conditions are: holds each item; if `opposed`, opposes each item; and last, anyone.
    """
    people, width = stances.shape
    work = people * width * width
    if work <= _TINY:
        return _tally(stances, opposed)
    if prefers_sparse(stances):
        return _tally(stances, opposed, dense=False)
    if width <= _WIDE:
        # BLAS threads spin as they wait, which is ruinous on busy cores, so ours take their place.
        with _LIMITING:  # the limit is process-wide, so callers take turns to change it
            if (allowed := _blas_threads()) > 1:
                with _blas().limit(limits=1):
                    limited = _blas_threads() == 1  # not so if another thread of the caller's controls it
                    return _shared(stances, opposed, min(allowed, work // _SHARE + 1) if limited else 1)
    return _tally(stances, opposed)


def _shared(stances: Any, opposed: bool, threads: int) -> Ints:
    people = stances.shape[0]
    count = partial(_tally, opposed=opposed, dtype=np.int32 if people < 2**31 else np.int64)
    step = -(-people // threads)
    first, *rest = (stances[start : start + step] for start in range(0, people, step))
    others = _pool(os.getpid()).map(count, rest)
    return np.asarray(reduce(operator.iadd, others, count(first)), np.int64)


def prefers_sparse(stances: Any) -> bool:
    """Whether the sparse product is the cheaper, by rough costs in nanoseconds. Both are exact."""
    people, width = stances.shape
    dense_cost = people * width * (0.02 * width + 0.4)
    overhead = 400_000 + 10 * width * width
    if sparse.issparse(stances):
        answers = np.diff(stances.indptr).astype(float)
    else:
        overhead += 0.3 * people * width
        if overhead >= dense_cost:
            return False
        answers = (stances[:: people // 61 + 1] != 0).sum(axis=1, dtype=float)
    return bool(overhead + people * np.mean(answers * (2.5 * answers + 35)) < dense_cost)


def _tally(stances: Any, opposed: bool, *, dense: bool = True, dtype: type = np.int64) -> Ints:
    people, width = stances.shape
    bits, form, whole = (_DENSE_BITS, _dense, np.int32) if dense else (_SPARSE_BITS, _sparse, np.int64)
    mask = 2**bits - 1
    step = mask if dense or sparse.issparse(stances) else min(mask, 2**24 // width)
    total = np.zeros((2, width * (1 + opposed) + 1, width), dtype)
    packed = np.empty(total.shape[1:], whole)
    for start in range(0, people, step):
        block = form(stances[start : start + step] if people > step else stances)
        # In two's complement, this mask leaves 1 as it is and turns -1 into 2^bits + 1.
        if dense:
            coded = np.bitwise_and(block, mask + 2, dtype=np.int16).astype(np.float32)
        else:
            coded = block.astype(np.int64)
            coded.data &= mask + 2
        for side, stance in enumerate((HOLDS, OPPOSES)[: 1 + opposed]):
            product = (block == stance).astype(coded.dtype).T @ coded
            packed[side * width : (side + 1) * width] = product if dense else product.toarray()
        packed[-1] = np.ones(block.shape[0], coded.dtype) @ coded
        total[0] += packed & mask
        total[1] += packed >> bits
    total[0] -= total[1]
    return total


def _dense(block: Any) -> Any:
    return block if isinstance(block, np.ndarray) else block.toarray()


def _sparse(block: Any) -> Any:
    if sparse.issparse(block):
        return block
    answered = np.flatnonzero(block != 0)  # far quicker than scipy's own conversion
    return sparse.csr_array((block.ravel()[answered], np.divmod(answered, block.shape[1])), block.shape)


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def _blas_threads() -> int:
    return max((library.num_threads or 1 for library in _blas().lib_controllers), default=1)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process, since a forked child inherits none of its parent's threads."""
    return ThreadPoolExecutor(thread_name_prefix=f"mtlib-{process}")
