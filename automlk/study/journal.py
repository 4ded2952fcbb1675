"""The finished trials on disk: an Optuna journal, with each trial's held-out outputs beside it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from automlk.errors import InputError
from automlk.evaluation.metrics import Metric
from automlk.files import atomic, cannot_write
from automlk.study.proposals import as_optuna_trial, direction
from automlk.study.trial import COMPLETE, Trial

JOURNAL_NAME = "journal.log"
STUDY_NAME = "automlk"


class Journal:
    """A trial enters in one line, and only when it has finished, so a kill leaves none running.

    The caller must be the folder's only writer.
    """

    def __init__(self, folder: Path, metric: Metric, choices: dict[str, list[str]]) -> None:
        import optuna
        from optuna.storages.journal import JournalFileBackend, JournalFileOpenLock, JournalStorage

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._folder, self._path = folder, folder / JOURNAL_NAME
        with self._writing(), self._reading():
            folder.mkdir(parents=True, exist_ok=True)
            self._clear_up_after_kill()
            backend = JournalFileBackend(str(self._path), JournalFileOpenLock(str(self._path)))
            self._study = optuna.create_study(
                storage=JournalStorage(backend), study_name=STUDY_NAME, direction=direction(metric), load_if_exists=True
            )
            # Optuna refuses a change of choices, so those of the first day stay, whatever is installed later.
            if "choices" not in self._study.user_attrs:
                self._study.set_user_attr("choices", choices)
        self._choices = self._study.user_attrs["choices"]

    def trials(self) -> list[Trial]:
        with self._reading():
            stored = [trial.user_attrs["automlk"] for trial in self._study.trials]
            return [
                Trial.from_dict(item, np.load(self._outputs(item["number"])) if item["state"] == COMPLETE else None)
                for item in stored
            ]

    def add(self, trial: Trial) -> None:
        if trial.held_out is not None:
            with atomic(self._outputs(trial.number)) as temporary, temporary.open("wb") as file:
                np.save(file, trial.held_out, allow_pickle=False)
        frozen = as_optuna_trial(trial, self._choices)
        frozen.user_attrs["automlk"] = trial.to_dict()
        with self._writing():
            self._study.add_trial(frozen)

    def _outputs(self, number: int) -> Path:
        return self._folder / "held-out" / f"{number}.npy"

    def _clear_up_after_kill(self) -> None:
        """A half-written line would fuse with the next, and a stale lock would stall the next writer."""
        Path(f"{self._path}.lock").unlink(missing_ok=True)
        if self._path.exists():
            with self._path.open("rb+") as file:
                file.truncate(file.read().rfind(b"\n") + 1)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise cannot_write(self._path, error) from error

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, KeyError, EOFError, FileNotFoundError) as error:
            raise InputError(f"The journal in {self._folder} is damaged ({error}). Choose another --out.") from error
