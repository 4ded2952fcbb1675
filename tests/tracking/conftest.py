import os
import shutil
import time
import warnings
from contextlib import chdir, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

import automlk
from automlk.evaluation.metrics import METRICS
from automlk.study.journal import Journal

PLUGINS = str(Path(__file__).with_name("toy_plugins.py"))


@contextmanager
def no_mlflow_settings():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("MLFLOW_")]:
            patch.delenv(name)
        patch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
        patch.setenv("MLFLOW_MODEL_CATALOG_URI", "")
        yield


@pytest.fixture(autouse=True)
def _as_a_new_user():
    with no_mlflow_settings():
        yield


@pytest.fixture(scope="session")
def toy():
    """The options of a search of three trials: one with a long vector, one that fails and one from a loose file."""
    kernels = ["ard-rbf", "broken", "cauchy"]
    return {"dataset": "toy", "plugins": PLUGINS, "learners": "krr", "kernels": kernels, "trials": 3}


@pytest.fixture(scope="session")
def first(tmp_path_factory, toy):
    """Both tracks, tracked for the first time in an empty folder."""
    folder = tmp_path_factory.mktemp("first")
    with no_mlflow_settings(), chdir(folder), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        before = dict(os.environ)
        results = automlk.search(**toy, track="both", out="out")
        changed = {name for name, _ in before.items() ^ os.environ.items()}
    trials = Journal(Path(results[1].folder), METRICS["ber"], {}).trials()
    return SimpleNamespace(folder=folder, results=results, trials=trials, warnings=caught, changed=changed)


@pytest.fixture(scope="session")
def open_store():
    def opened(place):
        from mlflow import MlflowClient

        return MlflowClient(f"sqlite:///{place / 'mlflow.db'}" if isinstance(place, Path) else place)

    return opened


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    from automlk.tracking.client import connect
    from automlk.tracking.store import Store

    path = tmp_path_factory.mktemp("template") / "mlflow.db"
    connect(Store(f"sqlite:///{path}"))
    return path


@pytest.fixture
def client(template, tmp_path, monkeypatch, open_store):
    """Of an empty database in the working directory."""
    shutil.copy(template, tmp_path)
    monkeypatch.chdir(tmp_path)
    return open_store(tmp_path)


@pytest.fixture(scope="session")
def runs():
    def of_kind(client, kind, track="prior"):
        experiment = client.get_experiment_by_name(f"toy/{track}")
        if experiment is None:
            return []
        where = f"tags.`automlk.kind` = '{kind}'"
        return client.search_runs([experiment.experiment_id], where, order_by=["tags.`automlk.trial`"])

    return of_kind


@pytest.fixture(scope="session")
def wait_until():
    def wait(condition, pause=0.2):
        ends = time.monotonic() + 180
        while not condition():
            assert time.monotonic() < ends, "it never happened"
            time.sleep(pause)

    return wait
