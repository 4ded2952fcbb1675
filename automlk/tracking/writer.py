"""Records into MLflow runs. Writing a record twice changes nothing, so a repeated command fills in what is missing."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path

import requests
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, LoggedModelOutput, Metric, Param, Run, RunTag

from automlk.tracking import pyfunc
from automlk.tracking.client import connect, despite_rivals, every, open_experiment
from automlk.tracking.record import DATASET, FINISHED, FOLDER, KILLED, RUN_ID, RUNNING, TRACK, TRIAL, Record
from automlk.tracking.store import Store

#: Set once nothing of a record is missing.
_OUTCOME = "automlk.outcome"
_CAUSE, _MODEL_URI = "automlk.cause", "automlk.model_uri"
_PARENT = "mlflow.parentRunId"
_LONGEST_VALUE = 5000


class Writer:
    """Hears `begin`, any number of `trial` and `end` for each search, and then `close`."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, ExitStack()
        self._parent: Run | None = None
        #: The children that earlier commands logged, by their trial's number.
        self._earlier: dict[str, Run] = {}
        self._refusals: list[Exception] = []

    @cached_property
    def _client(self) -> MlflowClient:
        return connect(self._store)

    def begin(self, record: Record) -> None:
        client, tags = self._client, record.tags
        # The worker of a killed search may still be writing.
        self._lock.enter_context(FileLock(Path(tags[FOLDER], ".tracking.lock")))
        experiment = despite_rivals(lambda: open_experiment(client, self._store, f"{tags[DATASET]}/{tags[TRACK]}"))
        found = client.search_runs([experiment], f"tags.`{RUN_ID}` = '{tags[RUN_ID]}'")
        self._parent = parent = found[0] if found else self._create(experiment, record)
        children = every(client.search_runs, [experiment], f"tags.`{_PARENT}` = '{parent.info.run_id}'")
        self._earlier = {child.data.tags[TRIAL]: child for child in children if TRIAL in child.data.tags}
        if parent.info.status != FINISHED:
            client.update_run(parent.info.run_id, RUNNING)
            with self._going_on():
                for key, value in record.experiment_tags.items():
                    despite_rivals(partial(client.set_experiment_tag, experiment, key, value))
        if _CAUSE in parent.data.tags:
            client.delete_tag(parent.info.run_id, _CAUSE)
        self._fill(parent, record)

    def trial(self, record: Record) -> None:
        assert self._parent
        with self._going_on():
            child = self._earlier.pop(record.tags[TRIAL], None)
            if child and child.data.tags.get(_OUTCOME, record.outcome) != record.outcome:
                # A trial that had not succeeded was run again.
                self._client.set_terminated(child.info.run_id, KILLED)
                self._client.delete_run(child.info.run_id)
                child = None
            self._complete(child or self._create(self._parent.info.experiment_id, record, self._parent), record)

    def end(self, record: Record) -> None:
        assert self._parent
        parent = self._client.get_run(self._parent.info.run_id)
        if record.status == FINISHED or parent.info.status == RUNNING:
            with self._going_on():
                self._complete(parent, record)
        self._release()

    def close(self) -> None:
        """Ends a search that was killed. Raises the first refusal, if there was one."""
        if self._parent:
            if self._parent.info.status != FINISHED:
                self._client.set_terminated(self._parent.info.run_id, KILLED)
            self._release()
        if self._refusals:
            raise self._refusals[0]

    def _release(self) -> None:
        for child in self._earlier.values():
            if child.info.status == RUNNING:
                self._client.set_terminated(child.info.run_id, KILLED)
        self._parent = None
        self._lock.close()

    def _create(self, experiment: str, record: Record, parent: Run | None = None) -> Run:
        tags = {**_shortened(record.tags), **({_PARENT: parent.info.run_id} if parent else {})}
        return self._client.create_run(experiment, _milliseconds(record.began), tags, record.name[:250])

    def _complete(self, run: Run, record: Record) -> None:
        if (run.data.tags.get(_OUTCOME), run.info.status) == (record.outcome, record.status):
            return
        self._fill(run, record)
        if run.info.run_name != record.name[:250]:
            self._client.update_run(run.info.run_id, name=record.name[:250])
        self._client.set_terminated(run.info.run_id, record.status, _milliseconds(record.ended))

    def _fill(self, run: Run, record: Record) -> None:
        client, run_id, refusals = self._client, run.info.run_id, len(self._refusals)
        tags = _shortened(record.tags)
        with self._going_on():
            if record.dataset and not (run.inputs and run.inputs.dataset_inputs):
                source = DatasetInput(Dataset(**record.dataset), [InputTag("mlflow.data.context", "training")])
                despite_rivals(lambda: client.log_inputs(run_id, [source]))
        with self._going_on():
            for path in record.files:
                client.log_artifact(run_id, path)
            for name, document in record.documents.items():
                client.log_dict(run_id, document, name)
            if record.model:
                tags[_MODEL_URI] = self._log_model(run, record)
        if record.outcome and len(self._refusals) == refusals:
            tags[_OUTCOME] = record.outcome
        with self._going_on():
            client.log_batch(
                run_id,
                # With a fixed time, a point that is logged again is the same point.
                [
                    Metric(key, value, run.info.start_time, step)
                    for key, curve in record.metrics.items()
                    for step, value in enumerate(curve)
                ],
                [Param(key, value) for key, value in _shortened(record.params).items() if key not in run.data.params],
                [RunTag(key, value) for key, value in tags.items()],
                synchronous=True,
            )

    def _log_model(self, run: Run, record: Record) -> str:
        assert record.model
        client, info = self._client, run.info
        if run.outputs and run.outputs.model_outputs:
            model_id = run.outputs.model_outputs[0].model_id
        else:
            params = _shortened(record.params)
            model_id = client.create_logged_model(info.experiment_id, "model", info.run_id, params=params).model_id
            client.log_outputs(info.run_id, [LoggedModelOutput(model_id, step=0)])
        with tempfile.TemporaryDirectory() as scratch:
            pyfunc.save(Path(scratch, "model"), info.run_id, model_id, **record.model)
            client.log_model_artifacts(model_id, str(Path(scratch, "model")))
        client.finalize_logged_model(model_id, "READY")
        return f"models:/{model_id}"

    @contextmanager
    def _going_on(self) -> Iterator[None]:
        """One refused write does not cost the rest of the log. A server that is gone ends it."""
        try:
            yield
        except Exception as error:
            if any(isinstance(e, (requests.ConnectionError, requests.Timeout)) for e in (error, error.__context__)):
                raise
            self._refusals.append(error)


def _milliseconds(seconds: float) -> int:
    return round(1000 * seconds)


def _shortened(values: dict[str, str]) -> dict[str, str]:
    return {key: value[:_LONGEST_VALUE] for key, value in values.items()}
