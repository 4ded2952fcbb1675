"""`automlk datasets`: list the named data sets, or fetch one."""

import shutil
import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from automlk.plugin import Dataset
    from automlk.plugin.registry import Registry

app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def datasets(context: typer.Context) -> None:
    """List the named data sets, or fetch one ahead of time."""
    if context.invoked_subcommand:
        return
    for dataset in _registry().all("dataset"):
        typer.echo(_entry(dataset))
    typer.echo("Search one:  automlk search --dataset NAME\nFetch one:   automlk datasets fetch NAME")


@app.command()
def fetch(name: Annotated[str, typer.Argument(metavar="NAME", help="A name from `automlk datasets`.")]) -> None:
    """Download a data set's files and verify them, so that it can be used offline."""
    from automlk.data.catalogue import fetch_dataset

    registry = _registry()
    paths = fetch_dataset(registry.get("dataset", name), registry, _notify)
    typer.echo(f"{name} is ready:" if paths else f"{name} needs no download.")
    for path in paths:
        typer.echo(f"  {path}")


def _notify(message: str) -> None:
    typer.echo(message, err=True)


def _registry() -> "Registry":
    from automlk.plugin.registry import Registry

    registry = Registry.discover()
    for failure in registry.failures:
        _notify(str(failure))
    return registry


def _entry(dataset: "Dataset") -> str:
    from automlk.data.catalogue import is_ready

    status = typer.style("present", fg="green") if is_ready(dataset) else typer.style("not present", fg="yellow")
    lines = [f"{typer.style(dataset.name, bold=True)}  ({status})"]
    width = max(40, min(100, shutil.get_terminal_size().columns))
    fields = {"": dataset.title, "size": dataset.size, "source": dataset.source, "credit": dataset.credit}
    for label, text in fields.items():
        head = f"  {label:8}" if label else "  "
        lines += textwrap.wrap(
            text, width, initial_indent=head, subsequent_indent=" " * len(head), break_on_hyphens=False
        )
    return "\n".join(lines) + "\n"
