"""What commands share: options, each spelt and explained once, the sign of work under way, and CSV output."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from typer import Option

Items = Annotated[
    str | None,
    Option(
        "--items",
        metavar="REGEX",
        help="The item columns, matched by whole name, such as 'Q\\d+'. By default, all that hold answers.",
    ),
]
Scale = Annotated[
    str | None,
    Option(
        "--scale",
        metavar="LOW-HIGH",
        help="The ends of a numeric scale, such as 1-5. Above its midpoint holds, and below it opposes.",
    ),
]
Missing = Annotated[str | None, Option("--missing", metavar="CODES", help="Codes that mean no answer, such as 0,99.")]
MinAnswers = Annotated[
    int, Option("--min-answers", metavar="N", help="Drop people with fewer non-neutral answers than this.")
]
Labels = Annotated[
    str | None,
    Option("--labels", metavar="LABELS", help="The answers in order, lowest first, such as never,sometimes,often."),
]
Long = Annotated[bool, Option("--long", help="Each row is a subject, a proposition and a stance.")]
Sheet = Annotated[str | None, Option("--sheet", metavar="NAME", help="A workbook's sheet, by name or number.")]
Seed = Annotated[int, Option("--seed", metavar="N", min=0, help="The seed of all sampling.")]
Margin = Annotated[
    float | None,
    Option("--margin", metavar="X", help="How far a rule must clear its base rate; 0.1 under bounded lift."),
]


def print_csv(frame: Any) -> None:
    """Write a data frame to stdout as UTF-8, whatever the locale."""
    from mtlib.data.export import to_csv

    sys.stdout.buffer.write(to_csv(frame).encode())
    sys.stdout.buffer.flush()


@contextmanager
def working(step: str) -> Iterator[Callable[[str], object]]:
    """Show the current step and the time spent, on a terminal only. Yields a function to name the next."""
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), "{task.description}", TimeElapsedColumn()
    quiet = not sys.stderr.isatty()
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=quiet, redirect_stdout=False) as bar:
        task = bar.add_task(step)
        yield lambda step: bar.update(task, description=step)
