"""`automlk report`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer


def report(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="The folder that a search printed.", show_default=False)],
    plugins: Annotated[
        list[str] | None,
        typer.Option(
            "--plugin", metavar="FILE.py", help="Load plugins from this file. Repeatable.", show_default=False
        ),
    ] = None,
    no_open: Annotated[bool, typer.Option("--no-open", help="Only print the page's path.")] = False,
) -> None:
    """Open a run's report in the browser, and write it again if it is missing."""
    from automlk.cli.terminal import printable
    from automlk.report import ensure_report
    from automlk.run.result import Result

    folder = run.parent if run.is_file() else run
    # The --out of a search on both tracks holds a run for each.
    tracks = [folder / track for track in ("agnostic", "prior") if (folder / track).is_dir()]
    for each in tracks or [folder]:
        page = ensure_report(Result.load(each), plugins=plugins or ())
        typer.echo(printable(page))
        if not no_open and _has_desktop():
            import webbrowser

            webbrowser.open(page.as_uri())


def _has_desktop() -> bool:
    """Without one, Python would fall back on a text browser, which takes over the terminal."""
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
