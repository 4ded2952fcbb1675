"""`automlk compare`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from automlk.errors import AutomlkError, InputError

if TYPE_CHECKING:
    from automlk.run.comparison import Comparison
    from automlk.run.result import Result


def compare(
    runs: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[RUN]...", help="Two run folders, or the --out of a search on both tracks."),
    ] = None,
    dataset: Annotated[
        str | None,
        typer.Option(metavar="NAME|PATH", help="Compare this data set's latest run on each track.", show_default=False),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the comparison as JSON.")] = False,
) -> None:
    """Say whether prior knowledge helped, with a paired interval."""
    from automlk.run.comparison import Comparison

    comparison = Comparison.of(*_chosen(runs or [], dataset))
    page = _write_page(comparison)
    if as_json:
        typer.echo(json.dumps({**comparison.to_dict(), "page": page}))
    else:
        _show(comparison, page, stderr=False)


def end_both_tracks(first: "Result", second: "Result", stderr: bool) -> None:
    """The last words of `search --track both`, whose results stand even where they cannot be compared."""
    from automlk.cli.terminal import console, printable
    from automlk.run.comparison import Comparison

    try:
        comparison = Comparison.of(first, second)
    except InputError as error:
        console(stderr=True).print(printable(f"The tracks are not compared. {error}"))
    else:
        _show(comparison, _write_page(comparison), stderr)


def _chosen(runs: list[Path], dataset: str | None) -> "tuple[Result, Result]":
    from automlk.plugin import AGNOSTIC, PRIOR
    from automlk.run.comparison import dataset_name, latest_of_each_track
    from automlk.run.result import Result

    if dataset and not runs:
        from automlk.tracking import tracked_folders

        return latest_of_each_track(dataset, map(Path, tracked_folders(dataset_name(dataset))))
    if len(runs) == 1 and (runs[0] / AGNOSTIC).is_dir():
        runs = [runs[0] / AGNOSTIC, runs[0] / PRIOR]
    if dataset or len(runs) != 2:
        raise InputError("Give either --dataset NAME|PATH or two run folders.")
    return Result.load(runs[0]), Result.load(runs[1])


def _write_page(comparison: "Comparison") -> str | None:
    from automlk.cli.terminal import printable
    from automlk.report import write_comparison

    try:
        return str(write_comparison(comparison))
    except AutomlkError as error:
        typer.echo(printable(f"Warning: {error}"), err=True)
        return None


def _show(comparison: "Comparison", page: str | None, stderr: bool) -> None:
    from rich.table import Table

    from automlk.cli.terminal import console, printable, short_path
    from automlk.evaluation.metrics import METRICS
    from automlk.run.figures import number

    table = Table(box=None, header_style="dim")
    table.add_column(printable(comparison.first.dataset))
    table.add_column(METRICS[comparison.first.metric].title, justify="right", no_wrap=True)
    table.add_column("95% interval", justify="right", no_wrap=True)
    lines = []
    for name, result in comparison.runs:
        assert result.estimate is not None
        value, low, high = (number(result.estimate[part]) for part in ("value", "low", "high"))
        table.add_row(name, value, f"{low} to {high}")
        lines.append(f"{name.capitalize()} run: {short_path(result.folder)}")
    change = comparison.difference
    table.add_row("difference", number(change.value), f"{number(change.low)} to {number(change.high)}", style="bold")

    out = console(stderr)
    out.print()
    out.print(table, soft_wrap=False)
    out.print()
    for line in lines + ([f"Page: {short_path(page)}"] if page else []) + comparison.caveats:
        out.print(printable(line))
    out.print(f"\n{comparison.sentence}", style="bold")
