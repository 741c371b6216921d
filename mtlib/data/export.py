"""CSV that is safe to open in a spreadsheet."""

import re

import pandas as pd


def to_csv(frame: pd.DataFrame) -> str:
    """The frame as CSV, without its index. Text that a spreadsheet would run gets a leading apostrophe.

    >>> print(to_csv(pd.DataFrame({"item": ["=1+1", "tea"], "lift": [-0.5, 0.25]})), end="")
    item,lift
    '=1+1,-0.5
    tea,0.25
    """
    safe = frame.rename(columns=_inert)
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, frame.iloc[:, position].astype(object).map(_inert).to_numpy())
    return safe.to_csv(index=False, lineterminator="\n")


def _inert(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    cell = cell.replace("\r\n", "\n").replace("\r", "\n")  # a bare carriage return would go unquoted
    runs = re.match(r"\s*[-+=@]|[\t\n]", cell) and not re.fullmatch(r"-\d+(\.\d+)?", cell)
    return f"'{cell}" if runs else cell
