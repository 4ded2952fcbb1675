"""Each fault is caught by `check`, and none ends a search that has other candidates."""

import pytest
from sklearn.gaussian_process.kernels import ExpSineSquared

import automlk
from automlk import plugin
from automlk.testing import kernels

SOURCE = """
import numpy as np
from scipy.spatial.distance import cdist
from automlk import plugin

class Faulty(plugin.Kernel):
    name = "faulty"

    def parameters(self, X):
        return {{"width": plugin.Positive(X.var(axis=0).sum())}}

    def matrix(self, p, A, B):
        D = cdist(A, B, "sqeuclidean")
        K = np.exp(-D / p["width"])
        {matrix}
{more}

@plugin.hookimpl
def {hook}():
    return [Faulty()]
"""

PULLBACK = """
    def prepare(self, X):
        D = cdist(X, X, "sqeuclidean")

        def at(p):
            K = np.exp(-D / p["width"])
            return K, lambda G: {"width": np.sum(G * K * SLOPE)}

        return at
"""
REMEMBERS = """
    def parameters(self, X):
        self.centre = X.mean()
        return {"width": plugin.Positive(1.0)}
"""


def gradient(slope):
    return {"more": PULLBACK.replace("SLOPE", slope)}


# What is changed in SOURCE, the check that must fail, and words of its message.
FAULTS = {
    "asymmetric": ({"matrix": "return K + 0.1 * A[:, :1]"}, "symmetry", "k(a, b) and k(b, a)"),
    "indefinite": ({"matrix": "return 1.0 * (D < p['width'])"}, "definiteness", "least eigenvalue is -"),
    "nan": ({"matrix": "return np.sin(D) / D"}, "shape-and-finiteness", "not finite"),
    "wrong shape": ({"matrix": "return K.T"}, "shape-and-finiteness", "(7, 3), not (3, 7)"),
    "wrong sign": (gradient("-D / p['width'] ** 2"), "gradient", "The sign is wrong"),
    "lost factor": (gradient("2 * D / p['width'] ** 2"), "gradient", "Their ratio is 2."),
    "slightly wrong": (gradient("1.01 * D / p['width'] ** 2"), "gradient", "Their ratio is 1.01."),
    "nan gradient at twins": (gradient("D * D / D / p['width'] ** 2"), "gradient", "not finite"),
    "writes to its input": ({"matrix": "A += 1; return K"}, "inputs-untouched", "changed its input `A`"),
    "raises": ({"matrix": "raise KeyError('oops')"}, "shape-and-finiteness", "KeyError: 'oops' (faulty.py, line 15)"),
    "exits": ({"matrix": "raise SystemExit(3)"}, "shape-and-finiteness", "SystemExit"),
    "scales by the batch": ({"matrix": "return np.exp(-D / D.mean())"}, "cross-matrix", "Fixed parameter"),
    "keeps state on self": ({"matrix": "return K + self.centre**2", "more": REMEMBERS}, "save-and-load", "`self`"),
    "fails on import": ({"more": "import no_such_module"}, "loading", "'no_such_module' (faulty.py, line 16)"),
    "misspelt hook": ({"hook": "automlk_kernel"}, "loading", "Did you mean 'automlk_kernels'?"),
    "bad declaration": ({"more": "    accepts = None"}, "loading", "`accepts`"),
}


def write(folder, matrix="return K", more="", hook="automlk_kernels"):
    path = folder / "faulty.py"
    path.write_text(SOURCE.format(matrix=matrix, more=more, hook=hook))
    return path


@pytest.mark.parametrize("changes", [{}, gradient("D / p['width'] ** 2")])
def test_the_kernel_without_a_fault_passes(tmp_path, faults, changes):
    assert faults(write(tmp_path, **changes)) == {}


@pytest.mark.parametrize("fault", FAULTS)
def test_check_names_the_fault(tmp_path, faults, fault):
    changes, check, words = FAULTS[fault]
    assert words in faults(write(tmp_path, **changes))[check]


@pytest.mark.parametrize("fault", FAULTS)
def test_a_search_outlives_the_fault(tmp_path, blobs, fault):
    changes, check, _ = FAULTS[fault]
    plugins = [write(tmp_path, **changes)]
    result = automlk.search(blobs, trials=3, plugins=plugins, out=tmp_path / "run", tracking=False)
    if check == "loading":
        assert sum("was not loaded" in notice for notice in result.notices) == 1
    else:
        assert any("faulty" in row["name"] for row in result.leaderboard)
    assert result.test["auc"] > 0.85


def test_the_command_fails_with_the_reason_and_spares_the_echoes(tmp_path, command):
    printed = command("plugins", "check", "faulty", "--plugin", write(tmp_path, matrix="return K.T"), status=1)
    assert "(7, 3)" in printed
    assert "1 failed" in printed


def test_a_periodic_kernel_is_definite_on_a_line_only(faults):
    message = faults(plugin.SklearnKernel("periodic", ExpSineSquared()))["definiteness"]
    assert "periodic, on vectors of 2 columns" in message
    assert "definiteness" not in faults(plugin.SklearnKernel("periodic", ExpSineSquared(), definite=False))


def test_the_sigmoid_kernel_passes_only_because_it_declares_itself(registry, faults):
    sigmoid = registry.get("kernel", "sigmoid").with_options()
    sigmoid.definite = True
    assert list(faults(sigmoid)) == ["definiteness"]


@pytest.mark.parametrize(("dent", "fails"), [(1e-7, True), (1e-9, False)])
def test_the_limit_of_definiteness_holds_at_ten_columns(faults, dent, fails):
    class Dented(plugin.Kernel):
        """The greatest eigenvalue is n, and the least about -dent * n."""

        name = "dented"

        def matrix(self, p, A, B):
            return 1 - (A.shape[1] == 10) * dent * (2.0 * (A[:, :1] > 0.5) - 1) @ (2.0 * (B[:, :1] > 0.5) - 1).T

    assert ("10 columns" in faults(Dented()).get("definiteness", "")) == fails


def test_a_slow_kernel_fails(tmp_path, faults, monkeypatch):
    ticks = iter(range(0, 1000, 10))
    monkeypatch.setattr(kernels.time, "thread_time", lambda: next(ticks))
    assert "too slow" in faults(write(tmp_path))["speed"]
