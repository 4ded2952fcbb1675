"""The small handwritten digits that scikit-learn ships."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from automlk import plugin
from automlk_plugins.datasets._draws import stratified_draw


class Digits(plugin.Dataset):
    name = "digits"
    title = "Small handwritten digits, ten classes"
    size = "1,198 training and 599 test images, 8 × 8"
    source = "Ships with scikit-learn; from UCI Optical Recognition of Handwritten Digits"
    credit = "E. Alpaydin and C. Kaynak"
    metric = "error"

    def load(self, paths: Sequence[Path], split: int, track: str) -> plugin.Split:
        from sklearn.datasets import load_digits

        digits = load_digits()
        images = plugin.View(plugin.IMAGES, digits.images / 16)
        examples = plugin.Examples({"image": images}, digits.target.astype(np.int64), n_classes=10)
        train, test = stratified_draw(examples.labels, len(examples) * 2 // 3, split)
        return plugin.Split(examples[train], examples[test], tuple(range(10)))


@plugin.hookimpl
def automlk_datasets() -> list[plugin.Dataset]:
    return [Digits()]
