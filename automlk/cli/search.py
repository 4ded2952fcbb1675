"""`automlk search` and `automlk evaluate`."""

import inspect
import json
import time as clock
from typing import Annotated, Any

import typer
from typer import Option

# As near to the start of the command as Python can tell; --time counts from here.
_STARTED = clock.monotonic()


def _one(metavar: str, text: str, *flags: str) -> typer.models.OptionInfo:
    return Option(*flags, metavar=metavar, help=text, show_default=False)


def search(
    dataset: Annotated[str, _one("NAME|PATH", "A named data set (see `automlk datasets`) or a file of your own.")],
    track: Annotated[
        str, _one("agnostic|prior|both", "Whether domain knowledge may be used. Default: prior.")
    ] = "prior",
    test: Annotated[str | None, _one("PATH", "Labelled rows to score on. Without them, rows are held out.")] = None,
    split: Annotated[int, _one("N", "The draw or official split of a named data set. Default: 0.")] = 0,
    target: Annotated[str | None, _one("COL", "The column to predict: a name, a number from 1, or last.")] = None,
    task: Annotated[str | None, _one("NAME", "classification, regression or novelty. Default: guessed.")] = None,
    metric: Annotated[str | None, _one("NAME", "ber (default), auc, error, log-loss; rmse (default), mae, r2.")] = None,
    groups: Annotated[
        str | None, _one("COL", "Hold out together the rows that share a value, or a `scaffold`.")
    ] = None,
    drop: Annotated[list[str] | None, _one("COL", "Ignore this column. Repeatable.")] = None,
    smiles: Annotated[list[str] | None, _one("COL", "Read this column as molecules. Repeatable.")] = None,
    text: Annotated[list[str] | None, _one("COL", "Read this column as text. Repeatable.")] = None,
    dna: Annotated[list[str] | None, _one("COL", "Read this column as DNA. Repeatable.")] = None,
    image: Annotated[str | None, _one("HxW", "Read the numeric columns as the pixels of an image.")] = None,
    labels: Annotated[str | None, _one("PATH", "The label table of a FASTA, SMILES or SDF file.")] = None,
    learners: Annotated[list[str] | None, _one("NAME", "Use only this learner. Repeatable.", "--learner")] = None,
    kernels: Annotated[
        list[str] | None,
        _one("NAME", "Use only this kernel: rbf, ard-rbf, polynomial:degree=3. Repeatable.", "--kernel"),
    ] = None,
    preprocessors: Annotated[
        list[str] | None, _one("NAME", "Use only this preprocessor. Repeatable.", "--preprocessor")
    ] = None,
    criterion: Annotated[str | None, _one("NAME", "What tuning minimises. Default: the learner's own.")] = None,
    no_blend: Annotated[bool, Option("--no-blend", help="Keep the best single machine, not a blend.")] = False,
    trials: Annotated[
        int | None, _one("N", "How many candidates to try. Default: 8 or 12, by the data's size.")
    ] = None,
    time: Annotated[float | None, _one("SECONDS", "End the whole command within this time.")] = None,
    seed: Annotated[int, _one("N", "Drives every random choice but the split. Default: 0.")] = 0,
    jobs: Annotated[int | None, _one("N", "How many cores to use. Default: all.")] = None,
    scheduler: Annotated[str | None, _one("ADDRESS", "Compute on the workers of this Dask scheduler.")] = None,
    plugins: Annotated[
        list[str] | None, _one("FILE.py", "Load plugins from this file. Repeatable.", "--plugin")
    ] = None,
    out: Annotated[
        str | None, _one("DIR", "The run folder; give it again to resume. Default: under automlk-runs/.")
    ] = None,
    no_tracking: Annotated[bool, Option("--no-tracking", help="Do not log to MLflow.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Find, tune and save the best kernel machine for a data set."""
    _run(**locals())


def evaluate(
    folds: Annotated[int | None, _one("K", "K-fold cross-validation. Default: 10.")] = None,
    repeats: Annotated[int | None, _one("N", "N random splits that each hold out a tenth, in place of folds.")] = None,
    **options_of_search: Any,
) -> None:
    """Estimate the error by repeating the whole search inside each outer fold."""
    _run(folds=10 if folds is None and repeats is None else folds, repeats=repeats, **options_of_search)


def _take_options_of_search(command: Any) -> None:
    """Typer reads a command's options from its signature."""
    own = list(inspect.signature(command).parameters.values())[:-1]
    command.__signature__ = inspect.Signature([*inspect.signature(search).parameters.values(), *own])
    command.__annotations__ = search.__annotations__ | command.__annotations__


_take_options_of_search(evaluate)


def _run(no_blend: bool, no_tracking: bool, as_json: bool, **given: Any) -> None:
    from automlk.api import run
    from automlk.cli.compare import end_both_tracks
    from automlk.cli.progress import Progress
    from automlk.cli.summary import show_next_steps, show_result
    from automlk.run.options import Options

    options = Options.checked(**given, blend=not no_blend, tracking=not no_tracking)
    ends = None if options.time is None else _STARTED + options.time
    try:
        results = run(options, lambda: Progress(ends, None if as_json else show_result), _STARTED)
    except KeyboardInterrupt as interrupt:
        typer.echo(str(interrupt) or "Stopped before any candidate had finished.", err=True)
        raise typer.Exit(1) from None
    if as_json:
        objects = [result.to_dict() for result in results]
        typer.echo(json.dumps(objects if len(objects) > 1 else objects[0]))
    else:
        show_next_steps(results[-1], options)
    if len(results) == 2:
        end_both_tracks(results[0], results[1], stderr=as_json)
