"""Opening the store, and finding experiments and runs in it. Only the worker imports this."""

import glob
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import mlflow.store.db.utils
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
from sqlalchemy import Engine, event

from automlk.files import atomic
from automlk.tracking.record import DATASET, FOLDER, KIND, TRACK
from automlk.tracking.searches import TrackedSearch
from automlk.tracking.store import Store

T = TypeVar("T")

_ARTIFACTS_NAME = "mlruns"
# Without it, the UI opens an experiment in its view for language models.
_CLASSIC_VIEW = {"mlflow.experimentKind": "custom_model_development"}


def connect(store: Store) -> MlflowClient:
    # Its ten attempts to reach a database server take 100 s, and no setting changes that.
    mlflow.store.db.utils.MAX_RETRY_COUNT = 2
    if store.database and store.is_missing:
        store.database.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{store.database}.lock"):
            if store.is_missing:
                _create_database(store.database)
    return MlflowClient(store.uri)


def _create_database(path: Path) -> None:
    """MLflow builds the tables in many steps, and cannot open a database that another process left half built."""
    for leftover in path.parent.glob(f".{glob.escape(path.name)}.*.part*"):
        leftover.unlink()
    event.listen(Engine, "connect", _without_syncing)
    with atomic(path) as temporary:
        SqlAlchemyStore(f"sqlite:///{temporary}", _artifacts_beside(path).as_uri()).engine.dispose()
    event.remove(Engine, "connect", _without_syncing)


def _without_syncing(connection: Any, record: object) -> None:
    """Waiting for the disk after each step is most of the time, and the whole file is synced at the end."""
    connection.execute("PRAGMA synchronous = OFF")
    connection.execute("PRAGMA journal_mode = MEMORY")


def _artifacts_beside(database: Path) -> Path:
    return database.resolve().with_name(_ARTIFACTS_NAME)


def despite_rivals(create: Callable[[], T]) -> T:
    """Where two searches find a thing missing and both create it, the loser finds it on its second attempt."""
    try:
        return create()
    except MlflowException as error:
        if error.error_code not in ("RESOURCE_ALREADY_EXISTS", "BAD_REQUEST"):
            raise
        return create()


def open_experiment(client: MlflowClient, store: Store, name: str) -> str:
    """The id of the experiment, which is created if need be."""
    experiment = client.get_experiment_by_name(name)
    if experiment and experiment.lifecycle_stage == "active":
        return str(experiment.experiment_id)
    if experiment:
        # A deleted experiment keeps its name, and only an active one can be renamed.
        client.restore_experiment(experiment.experiment_id)
        client.rename_experiment(experiment.experiment_id, f"{name} (deleted before {time.strftime('%F %T')})")
        client.delete_experiment(experiment.experiment_id)
    # MLflow's own choice would be under the working directory, wherever the database is.
    artifacts = _artifacts_beside(store.database).as_uri() if store.database else None
    return str(client.create_experiment(name, artifacts, _CLASSIC_VIEW))


def every(search: Callable[..., Any], *arguments: Any, **options: Any) -> Iterator[Any]:
    """The results on all pages of one of the client's searches."""
    page = search(*arguments, **options)
    yield from page
    while page.token:
        page = search(*arguments, **options, page_token=page.token)
        yield from page


def find_searches(client: MlflowClient, datasets: Sequence[str]) -> Iterator[TrackedSearch]:
    experiments = [
        experiment.experiment_id
        for experiment in every(client.search_experiments, filter_string="name LIKE '%/%'")
        if not datasets or experiment.name.rpartition("/")[0] in datasets
    ]
    for run in every(client.search_runs, experiments, f"tags.`{KIND}` = 'search'") if experiments else ():
        tags = run.data.tags
        yield TrackedSearch(tags[DATASET], tags[TRACK], tags[FOLDER], run.info.experiment_id)
