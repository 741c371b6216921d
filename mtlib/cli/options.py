"""Options that commands share, so that each is spelt and explained once."""

from typing import Annotated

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
Missing = Annotated[
    str | None, Option("--missing", metavar="CODES", help="Codes that mean no answer, such as 0,99.")
]
MinAnswers = Annotated[
    int, Option("--min-answers", metavar="N", help="Drop people with fewer non-neutral answers than this.")
]
Labels = Annotated[
    str | None,
    Option(
        "--labels",
        metavar="LABELS",
        help="The answers in order, lowest first, such as never,sometimes,often.",
    ),
]
Long = Annotated[bool, Option("--long", help="Each row is a subject, a proposition and a stance.")]
Sheet = Annotated[
    str | None, Option("--sheet", metavar="NAME", help="A workbook's sheet, by name or number.")
]
Seed = Annotated[int, Option("--seed", metavar="N", min=0, help="The seed of all sampling.")]
Margin = Annotated[
    float | None,
    Option("--margin", metavar="X", help="How far a rule must clear its base rate; 0.1 under bounded lift."),
]
