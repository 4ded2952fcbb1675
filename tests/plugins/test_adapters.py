import zipfile

import numpy as np
import pytest
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, DotProduct, Matern, RationalQuadratic, WhiteKernel
from sklearn.kernel_approximation import RBFSampler
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import automlk
from automlk import plugin
from automlk.model.fitting import fit_candidate
from automlk.plugin import Branch, Candidate, SklearnKernel, SklearnTransformer, Spec
from automlk.plugin.registry import Registry

ADAPTED = [
    SklearnKernel("quadratic", RationalQuadratic()),
    SklearnKernel("compound", ConstantKernel() * Matern(nu=2.5) + DotProduct() ** 2 + WhiteKernel()),
    SklearnKernel("per-column", RBF([1.0, 2.0, 3.0])),
    SklearnKernel("frozen", RBF(2.0, "fixed")),
    SklearnTransformer("in-place", StandardScaler(copy=False)),
    SklearnTransformer("random", RBFSampler(n_components=5)),
    SklearnTransformer("supervised", make_pipeline(StandardScaler(), SelectKBest(lambda X, y: y @ X, k=1))),
    SklearnTransformer("words", CountVectorizer(), accepts=plugin.TEXT, gives=plugin.COUNTS),
    SklearnTransformer("topics", TruncatedSVD(3), accepts=plugin.COUNTS),
]


@pytest.mark.parametrize("adapted", ADAPTED, ids=lambda adapted: adapted.name)
def test_they_keep_the_contract(faults, adapted):
    assert faults(adapted) == {}
    assert getattr(adapted, "uses_labels", False) == (adapted.name == "supervised")


def test_an_adapted_rbf_is_tuned_like_the_built_in(blobs):
    rows = blobs.load([], 1, plugin.PRIOR).train
    registry = Registry.discover([SklearnKernel("theirs", RBF())])
    theirs, ours = (
        fit_candidate(Candidate((Branch("x", (), Spec(name)),), Spec("krr")), rows, registry)
        for name in ("theirs", "rbf")
    )
    np.testing.assert_allclose(theirs.held_out, ours.held_out, atol=0.02)
    assert theirs.values["kernel.length_scale"] * np.sqrt(2) == pytest.approx(ours.values["kernel.width"], rel=0.05)


def test_a_saved_transformer_is_refitted_without_pickle_and_notices_a_change(blobs, tmp_path):
    def sampler(components):
        return [SklearnTransformer("sampler", make_pipeline(PCA(components), RBFSampler(gamma=0.1)))]

    result = automlk.search(blobs, preprocessors="sampler", plugins=sampler(2), trials=1, out=tmp_path, tracking=False)
    assert all(name.endswith((".json", ".npy")) for name in zipfile.ZipFile(result.model).namelist())
    test = blobs.load([], 0, plugin.PRIOR).test
    X, truth = test.views["x"].data, np.array(["a", "b"])[test.y]
    assert np.mean(automlk.load(result.model, sampler(2)).predict(X) != truth) == pytest.approx(result.test["error"])
    assert result.test["error"] < 0.25
    with pytest.raises(automlk.InputError, match="no longer gives"):
        automlk.load(result.model, sampler(3)).predict(X)


@pytest.mark.parametrize(
    ("adapter", "wrong"), [(SklearnKernel, RBF), (SklearnKernel, PCA()), (SklearnTransformer, PCA)]
)
def test_other_objects_are_refused(adapter, wrong):
    with pytest.raises(automlk.InputError, match="takes a"):
        adapter("wrong", wrong)
