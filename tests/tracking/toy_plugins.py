"""A small data set, and kernels that make a search fail or wait."""

import time
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

from automlk import plugin


class Toy(plugin.Dataset):
    name = "toy"

    def load(self, paths, split, track):
        X = np.random.default_rng(split).normal(size=(80, 12))
        view = plugin.View(plugin.VECTORS, X)
        rows = plugin.Examples({"x": view}, y=(X[:, 0] > 0).astype(int), task=plugin.CLASSIFICATION, n_classes=2)
        return plugin.Split(rows[:50], rows[50:], ("no", "yes"))


class Cauchy(plugin.Kernel):
    name = "cauchy"
    accepts = plugin.VECTORS

    def parameters(self, X):
        return {"width (a+b)": plugin.Positive(start=X.var(axis=0).sum())}

    def matrix(self, p, A, B):
        return 1 / (1 + cdist(A, B, "sqeuclidean") / p["width (a+b)"])


class Broken(Cauchy):
    name = "broken"

    def matrix(self, p, A, B):
        raise RuntimeError("out of order " + "!" * 9000)


class Waiting(Cauchy):
    """Tried last. It waits for as long as there is a file named `hold`."""

    name = "waiting"

    def promise(self, *arguments):
        return 0.001

    def matrix(self, p, A, B):
        while Path("hold").exists():
            time.sleep(0.05)
        return super().matrix(p, A, B)


@plugin.hookimpl
def automlk_datasets():
    return [Toy()]


@plugin.hookimpl
def automlk_kernels():
    return [Cauchy(), Broken(), Waiting()]
