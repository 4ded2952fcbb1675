"""The `automlk` command. Its modules import the rest only when a command runs, so that `--help` is quick."""

import sys
import warnings
from typing import Annotated

import typer

from automlk import __version__
from automlk.cli import compare, datasets, plugins, predict, report, search, ui
from automlk.errors import AutomlkError, InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
app.command()(search.search)
app.command()(search.evaluate)
app.command()(predict.predict)
app.command()(compare.compare)
app.command()(report.report)
app.command()(ui.ui)
app.add_typer(datasets.app, name="datasets")
app.add_typer(plugins.app, name="plugins")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"automlk {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """AutoML for kernel machines. Try: automlk search --dataset chembl"""


def main() -> None:
    """Exit status: 0 done, 2 bad input or usage, 1 anything else."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        app(prog_name="automlk")
    except AutomlkError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except MemoryError:
        typer.echo("Error: The machine ran out of memory. Use fewer rows, or --jobs 1.", err=True)
        sys.exit(1)
