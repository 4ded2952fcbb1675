from unittest import SkipTest

import numpy as np
import pytest

from automlk import plugin, testing


class Blobs(plugin.Dataset):
    name = "blobs"

    def load(self, paths, split, track):
        rng = np.random.default_rng(split)
        y = np.arange(90) % 2
        X = rng.normal(size=(90, 3)) + 1.5 * y[:, None]
        rows = plugin.Examples({"x": plugin.View(plugin.VECTORS, X)}, y, n_classes=2)
        return plugin.Split(rows[:60], rows[60:], ("a", "b"))


@pytest.fixture
def blobs():
    return Blobs()


@pytest.fixture
def faults():
    """The message of each check that a plugin fails, by the check's name."""

    def run(subject, **options):
        found = {}
        for check in testing.checks(subject, **options):
            try:
                check()
            except AssertionError as error:
                found[check.name] = str(error)
            except SkipTest:
                pass
        return found

    return run
