"""`automlk ui`."""

import signal
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from automlk.errors import InputError

if TYPE_CHECKING:
    from automlk.tracking.searches import TrackedSearch


def ui(
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="The port on 127.0.0.1; 0 takes any free one.")
    ] = 5000,
) -> None:
    """Open the tracked searches in the MLflow UI."""
    from automlk.tracking.searches import tracked_searches
    from automlk.tracking.server import serving
    from automlk.tracking.store import Store

    store = Store.configured()
    if store.is_missing:
        raise InputError(
            f"There is no {store} to show. Go to the folder where you ran `automlk search`, or set MLFLOW_TRACKING_URI."
        )
    if store.is_server:
        _show(str(store).rstrip("/"), tracked_searches(store))
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), serving(store, port) as server:
        typer.echo("Starting the MLflow UI...", err=True)
        searches = tracked_searches(store)
        server.wait_until_ready()
        _show(server.address, searches)
        typer.echo("Press Ctrl-C to stop.")
        server.wait()


def _show(address: str, searches: "list[TrackedSearch]") -> None:
    from automlk.cli.terminal import console, printable
    from automlk.tracking.views import links

    out = console()
    out.print(f"The MLflow UI is at {address}" + ("" if searches else ". It holds no search of automlk yet."))
    for dataset, titled in links(address, searches).items():
        out.print(f"\n{printable(dataset)}", style="bold")
        for title, link in titled.items():
            out.print(f"  {title}\n    {link}")
    out.print()
