"""The `mtlib` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import os
import sys
import warnings

import typer

from mtlib._errors import InputError
from mtlib.cli import mine

app = typer.Typer(
    help="Audit a survey, a mining rule or a confidence score.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    callback=lambda: None,
)
app.command()(mine.mine)


def main() -> None:
    """Run a command. Bad input exits 2 with one plain message."""
    warnings.showwarning = lambda message, *_, **__: print(f"mtlib: warning: {message}", file=sys.stderr)
    try:
        app()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        print(f"mtlib: {error}", file=sys.stderr)
        sys.exit(2)
