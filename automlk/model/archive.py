"""The model file: a zip of `model.json` and `arrays/N.npy`, with no pickle."""

import json
import os
import platform
import zipfile
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from automlk import __version__
from automlk.data import Schema
from automlk.errors import InputError
from automlk.evaluation.decision import Decision
from automlk.files import atomic
from automlk.model.encoding import Encoding
from automlk.model.model import Model
from automlk.model.predictor import Predictor
from automlk.model.tree import Decoder, Encoder
from automlk.numerics.machine import available_memory
from automlk.numerics.products import Array
from automlk.plugin import AGNOSTIC, PRIOR, Examples, View
from automlk.plugin.registry import Registry

FORMAT = 1
#: The model's name inside a run folder.
MODEL_NAME = "model.zip"


def library_versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "scikit-learn", "pandas", "rdkit", "optuna")}
    return {"automlk": __version__, "python": platform.python_version(), **libraries}


def save(model: Model, path: Path) -> None:
    encode, predictor = Encoder(), model.predictor
    encoding = predictor.encoding
    content = {
        "members": encode(list(predictor.members)),
        "weights": encode(list(predictor.weights)),
        "decision": encode(predictor.decision.to_dict()),
        "encoding": encode([encoding.steps, encoding.kept]) if encoding else None,
        "row_names": [str(name) for name in model.row_names],
        "schema": model.schema.to_dict(),
    }
    needed = [
        {"role": role, "name": name, "package": origin.package, "version": origin.version}
        for role, name in sorted(encode.plugins)
        for origin in [model.origins[role, name]]
    ]
    # Our own plugins keep their behaviour from release to release. Anyone else's may be edited.
    is_checked = predictor.witnesses is not None and any(plugin["package"] != "automlk" for plugin in needed)
    content["witnesses"] = encode(_testimony(predictor)) if is_checked else None
    manifest = {"automlk_model_format": FORMAT, "versions": model.versions, "plugins": needed, **content}
    with atomic(path) as temporary, zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("model.json", json.dumps(manifest, allow_nan=False))
        for number, array in enumerate(encode.arrays):
            with archive.open(f"arrays/{number}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def load(path: str | os.PathLike[str], plugins: Iterable[Any] = ()) -> Model:
    """Open a saved model, or the model of a run folder. `plugins` are objects or files that are not installed."""
    path = Path(path)
    if (path / PRIOR / MODEL_NAME).is_file() and not (path / MODEL_NAME).exists():
        raise InputError(f"{path} holds a run for each track. Give {path / PRIOR} or {path / AGNOSTIC}.")
    path = path / MODEL_NAME if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"There is no model at {path}. Give the {MODEL_NAME} that a search wrote, or its folder.")
    registry = Registry.discover(plugins)
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive, registry, path)
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except Exception as error:  # Damage can surface as nearly any error of zipfile, zlib, json or NumPy.
        raise InputError(
            f"{path} is damaged or is not an automlk model ({type(error).__name__}: {error}). "
            "Copy it again, or repeat the search."
        ) from error


def _read(archive: zipfile.ZipFile, registry: Registry, path: Path) -> Model:
    if (size := sum(member.file_size for member in archive.infolist())) > available_memory():
        raise InputError(f"{path} unpacks to {size / 1e9:.0f} GB, more than this machine's memory.")
    manifest = json.loads(archive.read("model.json"))
    if manifest["automlk_model_format"] > FORMAT:
        raise InputError(
            f"{path} has model format {manifest['automlk_model_format']}, and automlk {__version__} reads up to "
            f"format {FORMAT}. Upgrade automlk."
        )
    if missing := [item for item in manifest["plugins"] if item["name"] not in registry.plugins[item["role"]]]:
        is_file = all(item["package"].endswith(".py") for item in missing)
        way_out = "Give each file with --plugin." if is_file else "Install what is missing, or give it with --plugin."
        raise InputError(" ".join([f"{path} needs {_listed(missing)}.", way_out, *map(str, registry.failures)]))
    decode = Decoder(partial(_read_array, archive), registry)
    predictor = Predictor(
        tuple(decode(manifest["members"])),
        tuple(decode(manifest["weights"])),
        Decision(**decode(manifest["decision"])),
        Encoding(*decode(manifest["encoding"])) if manifest["encoding"] else None,
    )
    if not predictor.members or len(predictor.members) != len(predictor.weights):
        raise ValueError("its members and weights do not match")
    if manifest["witnesses"]:
        views, outputs = decode(manifest["witnesses"])
        predictor = replace(predictor, witnesses=Examples({name: View(*view) for name, view in views.items()}))
        if not _still_gives(predictor, outputs):
            foreign = [item for item in manifest["plugins"] if item["package"] != "automlk"]
            raise InputError(
                f"{path} no longer predicts what it did when it was saved, so a plugin has changed. "
                f"It needs {_listed(foreign)}. Restore that version, or search again."
            )
    names = np.array(manifest["row_names"], dtype=object)
    return Model(Schema.from_dict(manifest["schema"]), predictor, names, registry.origins, manifest["versions"])


def _listed(plugins: list[dict[str, str]]) -> str:
    return " and ".join(
        f"the {item['role']} {item['name']!r} from {item['package']} {item['version']}".strip() for item in plugins
    )


def _testimony(predictor: Predictor) -> list[Any]:
    assert predictor.witnesses is not None
    views = {name: [view.kind, view.data, view.columns] for name, view in predictor.witnesses.views.items()}
    return [views, predictor.predict(predictor.witnesses).outputs]


def _still_gives(predictor: Predictor, outputs: Array) -> bool:
    try:
        return np.allclose(_testimony(predictor)[1], outputs, rtol=0, atol=1e-4 * np.abs(outputs).max())
    except InputError:
        raise
    except Exception:  # A changed plugin may fail in any way on the state that the old one saved.
        return False


def _read_array(archive: zipfile.ZipFile, number: int) -> Array:
    with archive.open(f"arrays/{number}.npy") as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # Reading to the end also checks the checksum.
            raise ValueError("an array is longer than its header says")
    return array
