"""Handwritten digits from the envelopes of the US Postal Service, in their official two parts."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from automlk import plugin

_FOLDER = "https://raw.githubusercontent.com/tdhock/2023-08-deep-learning/27722edd4db50ad840a2c16bd16e1b9ca608ce4b/data"
_SHA256 = {
    "zip.train.gz": "66ebf231ab51f2cf6ac1a892d0f98ccffee1079d7a5db638c1f11f366046ca16",
    "zip.test.gz": "8dacc3c6e136af6c3488de9e5113a7daf140c8c2f1f0b61c54ee02f03f1a962f",
}


def _read(path: Path) -> plugin.Examples:
    """Each line is a digit and 256 pixels from −1 to 1, which become ink from 0 (paper) to 1."""
    table = np.loadtxt(path, ndmin=2)
    images = (table[:, 1:].reshape(-1, 16, 16) + 1) / 2
    return plugin.Examples({"image": plugin.View(plugin.IMAGES, images)}, table[:, 0].astype(np.int64), n_classes=10)


class Usps(plugin.Dataset):
    name = "usps"
    title = "Handwritten digits from envelopes, ten classes"
    size = "7,291 training and 2,007 test images, 16 × 16"
    source = "The Elements of Statistical Learning (hastie.su.domains/ElemStatLearn)"
    credit = "Y. LeCun and others (1990), AT&T; US Postal Service"
    metric = "error"
    files = tuple(plugin.SourceFile(f"usps/{name}", sha256, f"{_FOLDER}/{name}") for name, sha256 in _SHA256.items())

    def load(self, paths: Sequence[Path], split: int, track: str) -> plugin.Split:
        # The test part is harder than the training part, so a fresh draw would not compare with published figures.
        notices = ("usps has one split, the official one, which every --split gives.",) if split else ()
        train, test = map(_read, paths)
        return plugin.Split(train, test, tuple(range(10)), notices)


@plugin.hookimpl
def automlk_datasets() -> list[plugin.Dataset]:
    return [Usps()]
