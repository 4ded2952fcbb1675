import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import automlk
from automlk import plugin
from automlk.model import archive
from automlk.model.tree import Decoder, Encoder


class Shift(plugin.Preprocessor):
    name = "shift"
    amount = plugin.Choice(1.0, 2.0)

    def fit(self, X, examples, context):
        return {"mean": X.mean(axis=0)}

    def transform(self, state, X):
        return (X - state["mean"]) * self.amount


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=50), "kind": rng.choice(["a", "b"], 50)})
    return frame.assign(y=np.where(frame.x + (frame.kind == "a") > 0.5, "yes", "no"))


@pytest.fixture(scope="module")
def saved(frame, tmp_path_factory):
    options = {"kernels": "rbf", "preprocessors": "shift", "plugins": [Shift()], "trials": 1, "tracking": False}
    return automlk.search(frame, target="y", out=tmp_path_factory.mktemp("run"), **options).model


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(
                name, json.dumps(change(json.loads(old.read(name)))) if name == "model.json" else old.read(name)
            )
    return target


def test_the_file_is_json_and_arrays_with_the_versions_that_made_it(saved):
    with zipfile.ZipFile(saved) as file:
        manifest = json.loads(file.read("model.json"))
        assert all(np.load(file.open(name), allow_pickle=False).dtype != object for name in file.namelist()[1:])
    assert manifest["automlk_model_format"] == 1
    assert manifest["versions"]["numpy"] == np.__version__
    assert {"shift", "rbf", "krr"} <= {needed["name"] for needed in manifest["plugins"]}


def test_a_model_predicts_the_users_labels(saved, frame):
    model = automlk.load(saved, [Shift()])
    assert (model.predict(frame) == frame.y).mean() > 0.9
    np.testing.assert_allclose(model.predict_proba(frame).sum(axis=1), 1)
    with pytest.raises(automlk.InputError, match="regression"):
        model.predict_interval(frame)


def test_a_missing_plugin_is_named(saved):
    with pytest.raises(automlk.InputError, match=r"needs the preprocessor 'shift' from .*test_model_file"):
        automlk.load(saved)


def test_a_plugin_that_was_edited_since_is_named(saved):
    class Edited(Shift):
        def transform(self, state, X):
            return X - 2 * state["mean"] - 1

    with pytest.raises(automlk.InputError, match=r"no longer predicts.*'shift'"):
        automlk.load(saved, [Edited()])


def test_a_newer_format_is_named(saved, tmp_path):
    newer = rewritten(saved, tmp_path / "m.zip", lambda manifest: manifest | {"automlk_model_format": 2})
    with pytest.raises(automlk.InputError, match=r"format 2.*Upgrade"):
        automlk.load(newer, [Shift()])


def test_a_later_plugin_upgrades_the_state_and_its_new_default_changes_nothing(saved, frame):
    class Later(Shift):
        state_version = 2
        amount = plugin.Choice(5.0, 1.0)

        def upgrade(self, state, version):
            return {"offset": -state["mean"]}

        def transform(self, state, X):
            return (X + state["offset"]) * self.amount

    before, after = (automlk.load(saved, [version]).decision_function(frame) for version in (Shift(), Later()))
    assert np.array_equal(before, after)


@pytest.mark.parametrize("seed", range(40))
def test_a_damaged_file_is_named_or_predicts_as_before(saved, frame, tmp_path, seed):
    rng = np.random.default_rng(seed)
    with open(saved, "rb") as file:
        content = bytearray(file.read())
    if seed % 4 == 0:
        del content[rng.integers(len(content)) :]
    else:
        for position in rng.integers(len(content), size=seed % 4):
            content[position] = rng.integers(256)
    (tmp_path / "m.zip").write_bytes(content)
    try:
        model = automlk.load(tmp_path / "m.zip", [Shift()])
    except automlk.InputError as error:
        assert "m.zip" in str(error)
    else:
        assert np.array_equal(model.predict_proba(frame), automlk.load(saved, [Shift()]).predict_proba(frame))


def test_a_failed_save_leaves_the_earlier_file_whole(saved, tmp_path, monkeypatch):
    def full_disk(*args, **options):
        raise OSError(28, "No space left on device")

    model, path = automlk.load(saved, [Shift()]), tmp_path / "m.zip"
    path.write_text("earlier")
    monkeypatch.setattr(np.lib.format, "write_array", full_disk)
    with pytest.raises(automlk.AutomlkError, match=r"m\.zip: No space left"):
        archive.save(model, path)
    assert [item.read_text() for item in tmp_path.iterdir()] == ["earlier"]


def test_any_documented_state_survives_the_tree(registry):
    graphs = np.fromiter(({"edges": np.eye(2)}, "text"), object)
    state = {"plain": [1, 2.5, None, ("a", np.inf)], 3: sparse.csr_array(np.eye(2)), "graphs": graphs}
    state["table"] = pd.DataFrame({"a": ["x", None], "b": [1.0, np.nan]})
    encode = Encoder()
    stored = json.dumps(encode(state), allow_nan=False)
    back = Decoder(encode.arrays.__getitem__, registry)(json.loads(stored))
    assert back["plain"] == state["plain"]
    assert (back[3] != state[3]).nnz == 0
    assert np.array_equal(back["graphs"][0]["edges"], np.eye(2))
    pd.testing.assert_frame_equal(back["table"], state["table"])
    with pytest.raises(automlk.AutomlkError, match="set, which cannot be saved"):
        encode({"bad": {1}})
