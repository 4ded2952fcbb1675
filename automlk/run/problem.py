"""From a run's options to its rows: a named data set, a file or a DataFrame."""

import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from automlk.data import (
    Labelled,
    Notify,
    Roles,
    Schema,
    Training,
    digest,
    group_copies,
    read_test,
    read_training,
    training_from_memory,
)
from automlk.data.catalogue import load_dataset
from automlk.errors import InputError
from automlk.evaluation.metrics import Metric, choose_metric
from automlk.plugin import NOVELTY, Dataset, Examples
from automlk.plugin.examples import stack_examples
from automlk.plugin.registry import Registry
from automlk.run.options import Options


@dataclass(frozen=True, eq=False)
class Problem:
    name: str
    #: The absolute path of a file, or the name of a named set.
    source: str
    train: Labelled
    test: Labelled | None
    schema: Schema
    metric: Metric
    #: How the columns were read, for the user to check.
    reading: list[str]
    #: Of the rows as this track sees them.
    digest: str
    #: Equal for two runs if and only if their scores rest on the same examples, whatever their tracks.
    pairing: str


def load_problem(options: Options, registry: Registry, notify: Notify) -> Problem:
    source, metric_name = _named(options.dataset, registry) or options.dataset, options.metric
    if isinstance(source, Dataset):
        training, identity = _from_dataset(source, options, registry, notify)
        name, where, metric_name = source.name, source.name, metric_name or source.metric
    else:
        training, identity = _from_user(source, options, notify), None
        path = Path(source).resolve() if isinstance(source, str) else Path("data")
        name, where = name_of_file(path), str(path)

    train, test = training.train, training.test
    if options.evaluates and test:
        notify("The test part is left alone: evaluate holds out folds of the training rows.")
        test = None
    content = _hash(digest(train.examples), digest(test.examples) if test else "")
    pairing = _hash(identity or content, "" if test else f"folds {options.seed, options.folds, options.repeats}")
    grouped, copies = group_copies(train.examples)
    if copies:
        notify(f"{copies:,} training rows repeat an earlier row. Copies are always held out together.")
    if grouped.groups is not None and len(np.unique(grouped.groups)) < 3:
        raise InputError("The rows fall into fewer than 3 groups, too few to hold any out. Group them more finely.")
    if test and identity is None and (seen := _count_seen(train.examples, test.examples)):
        notify(f"{seen:,} test rows are copies of training rows, which flatters the test score.")
    if test:
        test = replace(test, examples=group_copies(test.examples)[0])
    metric = choose_metric(metric_name, grouped.task)
    train = replace(train, examples=grouped)
    return Problem(name, where, train, test, training.schema, metric, training.reading, content, pairing)


def name_of_file(path: Path) -> str:
    """The name of the data set in a file: the file's, without its endings."""
    return re.sub(r"(\.\w+)?(\.(gz|bz2|xz|zip))?$", "", path.name, count=1) or path.name


def _count_seen(train: Examples, test: Examples) -> int:
    """The test rows that copy a training row, not counting repeats that chance explains."""
    groups = group_copies(stack_examples(train.unlabelled(), test.unlabelled()))[0].groups
    return 0 if groups is None else int(np.isin(groups[len(train) :], groups[: len(train)]).sum())


def _named(source: object, registry: Registry) -> Dataset | None:
    """A registered name wins over a path of the same spelling; write ./NAME for that."""
    if not isinstance(source, str):
        return None
    known = registry.plugins["dataset"]
    if source in known:
        return known[source]
    if Path(source).exists() or re.search(r"[./\\]", source):
        return None
    return known.get(source.lower().replace("_", "-")) or registry.get("dataset", source)


def _from_user(source: object, options: Options, notify: Notify) -> Training:
    if options.split:
        raise InputError("--split picks a draw of a named data set. For your own data, change --seed.")
    roles = options.roles()
    try:
        training = _read(source, roles, notify)
    except InputError:
        if not (roles.task == NOVELTY and roles.target and options.test):
            raise
        # A detector is often trained on unlabelled rows, and only the test file has the target.
        training = _read(source, replace(roles, target=None), notify)
        labelled = read_training(Path(options.test), roles, lambda notice: None).schema
        notify(f"In {options.test}, the commonest label, {labelled.classes[0]!r}, is normal and any other is novel.")
        training = replace(training, schema=replace(training.schema, target=labelled.target, classes=labelled.classes))
    if not options.test:
        return training
    return replace(training, test=read_test(Path(options.test), training.schema, notify, training))


def _read(source: object, roles: Roles, notify: Notify) -> Training:
    if isinstance(source, str):
        return read_training(Path(source), roles, notify)
    return training_from_memory(source, None, roles, notify)


def _from_dataset(dataset: Dataset, options: Options, registry: Registry, notify: Notify) -> tuple[Training, str]:
    if options.test or replace(options.roles(), task=None) != Roles():
        raise InputError(
            f"{dataset.name} is a named data set with its own columns and test part. "
            "--test, --target and the other column options are for files."
        )
    split, paths = load_dataset(dataset, options.split, options.track, registry, notify)
    if options.task not in (None, split.train.task):
        raise InputError(f"The task of {dataset.name} is {split.train.task}. Leave out --task.")
    for notice in split.notices:
        notify(notice)
    train, test = _numbered(split.train), _numbered(split.test) if split.test is not None else None
    reading = [f"Read from {', '.join(path.name for path in paths)}."] if paths else []
    labels = [
        np.asarray(part.examples.y).tobytes().hex() for part in (train, test) if part and part.examples.y is not None
    ]
    identity = _hash(dataset.name, str(options.split), *labels)
    return Training(train, test, Schema.of(split.train, split.classes), reading), identity


def _numbered(examples: Examples) -> Labelled:
    return Labelled(examples, np.array([f"row {number + 1}" for number in range(len(examples))], dtype=object))


def _hash(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()
