"""The model as an MLflow pyfunc, without pickle. Logged models name this module, so it must never move."""

import shutil
import warnings
from pathlib import Path
from typing import Any

import mlflow.pyfunc
import pandas as pd

_PLUGINS_NAME = "plugins"


def save(folder: Path, run_id: str, model_id: str, model: str, plugins: list[str], versions: dict[str, str]) -> None:
    """The model file goes into the folder's `data`, and beside it the loose plugin files that it may need."""
    mlflow.pyfunc.save_model(
        str(folder),
        loader_module=__name__,
        data_path=model,
        mlflow_model=mlflow.models.Model(run_id=run_id, model_id=model_id, model_uuid=model_id),
        # Not automlk itself: MLflow would install whatever bears that name on PyPI.
        pip_requirements=[
            f"{name}=={number}" for name, number in versions.items() if name not in ("automlk", "python")
        ],
    )
    # MLflow copies these from the working directory, where they describe some other project.
    for name in ("uv.lock", "pyproject.toml", ".python-version"):
        (folder / name).unlink(missing_ok=True)
    for number, plugin in enumerate(plugins):
        place = folder / "data" / _PLUGINS_NAME / str(number)
        place.mkdir(parents=True)
        shutil.copy(plugin, place)


class _Served:
    def __init__(self, path: Path) -> None:
        from automlk.model.archive import load

        self._model = load(path, sorted(path.with_name(_PLUGINS_NAME).glob("*/*")))

    def predict(self, rows: Any) -> pd.DataFrame:
        """The table that `automlk predict` writes, with one row for each of these."""
        from automlk.model.writing import block_table

        model = self._model
        tables = [
            block_table(model.schema, block, model.predict_examples(block.examples))
            for block in model.schema.blocks(rows, warnings.warn)
        ]
        table = pd.concat(tables, ignore_index=True).infer_objects()
        return table.set_axis(rows.index) if isinstance(rows, pd.DataFrame) else table

    def get_raw_model(self) -> Any:
        return self._model


def _load_pyfunc(path: str) -> _Served:
    return _Served(Path(path))
