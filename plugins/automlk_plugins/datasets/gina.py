"""GINA: whether a handwritten two-digit number is odd."""

import gzip
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Examples, SourceFile, Split, View
from automlk_plugins.datasets._draws import stratified_draw
from automlk_plugins.datasets._patterns import anonymous

_MNIST = "https://raw.githubusercontent.com/fgnt/mnist/ae608a02b796c9ee908c082585a5f006fe05258e"
_SHA256 = {
    "train-images-idx3-ubyte.gz": "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
    "t10k-images-idx3-ubyte.gz": "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
    "train-labels-idx1-ubyte.gz": "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
    "t10k-labels-idx1-ubyte.gz": "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
}
_TRAINING_ROWS = 3153
_PIXELS_KEPT = 485


def _read_idx(paths: Sequence[Path], header: int) -> Array:
    return np.concatenate([np.frombuffer(gzip.decompress(p.read_bytes()), np.uint8, offset=header) for p in paths])


class Gina(plugin.Dataset):
    """The agnostic track sees both digits' pixels, shuffled together. The prior track sees the units digit."""

    name = "gina"
    title = "Odd against even handwritten numbers, rebuilt by the 2007 challenge's recipe"
    size = "3,153 training and 31,847 test images, 28 × 28; 970 columns on the agnostic track"
    source = "MNIST (yann.lecun.com/exdb/mnist)"
    credit = "Y. LeCun, C. Cortes and C. Burges, from NIST data"
    metric = "ber"
    files = tuple(SourceFile(f"gina/{name}", sha256, f"{_MNIST}/{name}") for name, sha256 in _SHA256.items())

    def load(self, paths: Sequence[Path], split: int, track: str) -> Split:
        pixels, digits = _read_idx(paths[:2], 16).reshape(-1, 28 * 28), _read_idx(paths[2:], 8).astype(np.int64)
        tens, units = np.random.default_rng(split).permutation(len(digits)).reshape(2, -1)
        y = digits[units] % 2
        if track == plugin.AGNOSTIC:
            inked = pixels.take(np.argsort(-np.count_nonzero(pixels, axis=0), kind="stable")[:_PIXELS_KEPT], axis=1)
            examples = Examples(anonymous(np.hstack([inked[tens], inked[units]]), split), y, n_classes=2)
        else:
            images = View(plugin.IMAGES, pixels[units].reshape(-1, 28, 28) / 255)
            examples = Examples({"image": images}, y, n_classes=2, side={"digit": digits[units]})
        train, test = stratified_draw(y, _TRAINING_ROWS, split)
        return Split(examples[train], replace(examples[test], side={}), ("even", "odd"))


@plugin.hookimpl
def automlk_datasets() -> list[plugin.Dataset]:
    return [Gina()]
