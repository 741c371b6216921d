"""`mtlib mine`: a survey in, a table of rules out."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mtlib._errors import InputError
from mtlib.cli import options


class RuleName(StrEnum):
    BOUNDED_LIFT = "bounded-lift"
    RATE_ONLY = "rate-only"
    FALSE_DISCOVERY = "false-discovery"


def mine(
    file: Annotated[Path, Argument(metavar="FILE", help="CSV, xlsx, Parquet or SPSS, bare or in a zip or gzip.")],
    items: options.Items = None,
    scale: options.Scale = None,
    missing: options.Missing = None,
    labels: options.Labels = None,
    min_answers: options.MinAnswers = 1,
    long: options.Long = False,
    sheet: options.Sheet = None,
    rule: Annotated[RuleName, Option(help="What makes a pair of items a rule.")] = RuleName.BOUNDED_LIFT,
    margin: options.Margin = None,
    opposed: Annotated[bool, Option("--opposed", help='Also mine rules from and to "not P".')] = False,
) -> None:
    """Print a survey's rules as CSV: who holds the antecedent tends to hold the consequent."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn

    from mtlib.data.export import to_csv
    from mtlib.data.reading.cells import counted
    from mtlib.data.reading.survey import stream_survey
    from mtlib.mining import miner, rules

    chosen: rules.Rule = rules.RateOnly()
    if rule is not RuleName.RATE_ONLY:
        kind = rules.BoundedLift if rule is RuleName.BOUNDED_LIFT else rules.FalseDiscovery
        chosen = kind() if margin is None else kind(margin=margin)
    elif margin is not None:
        raise InputError("--rule rate-only ignores the base rate, so it takes no --margin")
    columns = "Reading", BarColumn(), TaskProgressColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("", total=None)
        people = stream_survey(
            file,
            items=items,
            scale=scale,
            missing=missing,
            labels=labels,
            min_answers=min_answers,
            long=long,
            sheet=sheet,
            progress=lambda done: bar.update(task, total=1, completed=done),
        )
        found = miner.mine(people, rule=chosen, opposed=opposed)
    print(f"Found {counted(len(found), 'rule')} under {rule}.", file=sys.stderr)
    sys.stdout.buffer.write(to_csv(found.to_frame()).encode())
    sys.stdout.buffer.flush()
