"""automlk predict"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from automlk.cli.terminal import printable
from automlk.errors import InputError

if TYPE_CHECKING:
    from automlk.data import Block
    from automlk.evaluation.decision import Predictions
    from automlk.model.model import Model


def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A saved model, or the run folder that holds it.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The rows to predict, in any format that search reads.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write here, not to stdout. NAME.resu gives the challenge's two files."),
    ] = None,
    neighbours: Annotated[
        int, typer.Option(metavar="N", min=0, max=100, help="Name the N most similar training examples.")
    ] = 0,
    plugins: Annotated[
        list[str] | None, typer.Option("--plugin", metavar="FILE.py", help="Load plugins from this file. Repeatable.")
    ] = None,
) -> None:
    """Predict with a saved model: CSV, with one row for each row of FILE."""
    from automlk.model.archive import MODEL_NAME, load
    from automlk.model.writing import block_table, write_challenge_files, write_csv
    from automlk.plugin import CLASSIFICATION

    challenge = out is not None and out.suffix.lower() == ".resu"
    if out is not None:
        for path in (out, out.with_suffix(".conf")) if challenge else (out,):
            _check_output(path, (file, model, model / MODEL_NAME))
    loaded = load(model, plugins or ())
    results = _results(loaded, file, neighbours, "-1 with a confidence of 0" if challenge else "no prediction")
    if out is not None and challenge:
        if loaded.task != CLASSIFICATION or len(loaded.classes) != 2:
            raise InputError("A .resu file holds two classes, and this model has not. Write to a .csv file instead.")
        write_challenge_files(results, loaded.predictor.decision.threshold or 0.5, out)
        _notify(f"Wrote {out} and {out.with_suffix('.conf')}.")
        return
    if out is None and hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8")
    write_csv((block_table(loaded.schema, *result) for result in results), out or sys.stdout)
    if out is not None:
        _notify(f"Wrote {out}.")


def _notify(message: str) -> None:
    typer.echo(printable(message), err=True)


def _check_output(out: Path, inputs: tuple[Path, ...]) -> None:
    if out.exists() and not out.is_file():
        raise InputError(f"--out needs the name of a file, and {out} is a folder or a device.")
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"Writing {out} would destroy an input. Give --out another name.")
    if out.suffix.lower() in (".xlsx", ".xls", ".parquet", ".gz", ".json", ".sdf", ".tsv"):
        raise InputError(f"Predictions are written as CSV. Use --out {out.with_suffix('.csv')}.")


def _results(model: "Model", file: Path, neighbours: int, instead: str) -> Iterator[tuple["Block", "Predictions"]]:
    rows = unusable = far = 0
    first = ""
    for block in model.schema.blocks(file, _notify):
        predictions = model.predict_examples(block.examples, neighbours)
        if not first and not block.usable.all():
            position = int(block.usable.argmin())
            first = f"row {rows + position + 1:,}: {block.problems[position]}"
        rows, unusable = rows + len(block.usable), unusable + int((~block.usable).sum())
        far += 0 if predictions.far is None else int(predictions.far.sum())
        yield block, predictions
    if unusable:
        _notify(f"Rows that cannot be used get {instead}: {unusable:,} of {rows:,}. The first is {first}.")
    if far:
        _notify(f"Rows far from all training data, whose predictions deserve less trust: {far:,} of {rows:,}.")
