"""`automlk plugins`: list the plugins, check one, or start a new one."""

import shutil
import sys
import textwrap
from collections import Counter
from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from automlk.cli.terminal import printable

if TYPE_CHECKING:
    from automlk.testing import Check

app = typer.Typer(rich_markup_mode=None)

_Files = Annotated[
    list[str] | None,
    typer.Option("--plugin", metavar="FILE.py", help="Load plugins from this file. Repeatable.", show_default=False),
]
_COLOURS = {"ok": "green", "FAILED": "red", "skipped": "yellow"}


@app.callback(invoke_without_command=True)
def plugins(context: typer.Context, files: _Files = None) -> None:
    """List the plugins, check one, or start a new one."""
    context.obj = files or []
    if context.invoked_subcommand:
        return
    from automlk.cli.plugin_listing import listing
    from automlk.plugin.registry import Registry

    typer.echo(printable(listing(Registry.discover(context.obj))))
    typer.echo("Start one:  automlk plugins new NAME\nCheck one:  automlk plugins check NAME")


@app.command()
def check(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The name of a plugin or its package, or FILE.py.")],
    files: _Files = None,
) -> None:
    """Test a plugin against the contract. The exit status is 1 if a check fails."""
    from automlk.testing import checks

    outcomes: Counter[str] = Counter()
    for title, group in groupby(checks(name, plugins=[*context.obj, *(files or [])]), lambda item: item.plugin):
        typer.secho(printable(title), bold=True)
        outcomes.update(map(_show, group))
    typer.echo(f"\n{outcomes['ok']} passed, {outcomes['FAILED']} failed, {outcomes['skipped']} skipped.")
    if outcomes["FAILED"]:
        raise typer.Exit(1)


def _show(check: "Check") -> str:
    from unittest import SkipTest

    try:
        outcome, remark = "ok", check()
    except SkipTest as reason:
        outcome, remark = "skipped", str(reason)
    except AssertionError as fault:
        outcome, remark = "FAILED", str(fault)
    status, remark = typer.style(f"{outcome:8}", fg=_COLOURS[outcome]), printable(remark)
    if outcome == "FAILED":
        # In a log the message stays on one line, where it can be searched for.
        width, indent = max(40, shutil.get_terminal_size().columns) if sys.stdout.isatty() else 10_000, " " * 10
        lines = textwrap.fill(remark, width, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)
        typer.echo(f"  {status}{check.name}\n{lines}")
    else:
        typer.echo(f"  {status}{check.name:22}{remark}".rstrip())
    return outcome


@app.command()
def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Lower-case words joined by hyphens.")],
    kind: Annotated[
        str, typer.Option(metavar="kernel|learner|preprocessor|dataset", help="Default: kernel.", show_default=False)
    ] = "kernel",
) -> None:
    """Write an installable package with a working plugin and its test, in the new folder NAME."""
    from automlk.cli.scaffold import write_package

    typer.echo(write_package(name, kind))
