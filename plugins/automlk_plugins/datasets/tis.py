"""TIS: which ATG in a vertebrate sequence starts translation."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from automlk import plugin
from automlk.plugin import Examples, Split, View

# Letters before the A of a candidate, and letters in its whole window.
_UPSTREAM, _WINDOW = 100, 200
_LINE = 80
_TEST_SHARE = 0.2


class Tis(plugin.Dataset):
    name = "tis"
    title = "Translation initiation sites in vertebrate DNA"
    size = "about 10,800 training and 2,700 test windows of 200 letters, 25% true"
    source = "3,312 GenBank sequences, collected for NetStart"
    credit = "A. G. Pedersen and H. Nielsen (1997); GenBank"
    metric = "error"
    files = (
        plugin.SourceFile(
            "tis/vertebrates.txt",
            "dfd374f7e0f55f5423f7d5bd55a78490e6ddf72b7fc30fc2c985d6d7c9eddada",
            "https://raw.githubusercontent.com/ChewKinWhye/CS2220/"
            "d1b23816682234f85b45cc73580bb74cf4924180/Dataset/Assignment1/vertebrates.txt",
        ),
    )

    def load(self, paths: Sequence[Path], split: int, track: str) -> Split:
        records = list(_records(paths[0]))
        letters = Counter("".join(sequence for sequence, _ in records))
        shares = np.array([letters[letter] for letter in "ACGT"], float)
        rng = np.random.default_rng(split)

        windows, y, groups = [], [], []
        for group, (sequence, site) in enumerate(records):
            # Each sequence stops 150 letters after its true site, so visible padding would give the label away.
            filler = "".join(rng.choice(list("ACGT"), _WINDOW, p=shares / shares.sum()))
            padded = filler[:_UPSTREAM] + sequence + filler[_UPSTREAM:]
            for candidate in re.finditer("ATG", sequence):
                windows.append(padded[candidate.start() : candidate.start() + _WINDOW])
                y.append(int(candidate.start() == site))
                groups.append(group)

        views = {"window": View(plugin.SEQUENCES, np.array(windows, object))}
        examples = Examples(views, np.array(y), n_classes=2, groups=np.array(groups))
        in_test = (rng.permutation(len(records)) < _TEST_SHARE * len(records))[groups]
        return Split(examples[~in_test], examples[in_test], ("other ATG", "start"))


def _records(path: Path) -> Iterator[tuple[str, int]]:
    """Each sequence, with N for unknown letters, and the index of its true site."""
    lines = (line.split()[0] for line in path.read_text(encoding="latin-1").splitlines() if line.strip())
    for length in lines:
        count = -(-int(length) // _LINE)
        sequence, marks = ("".join([next(lines) for _ in range(count)]) for _ in range(2))
        yield sequence.replace("X", "N"), marks.index("i")


@plugin.hookimpl
def automlk_datasets() -> list[plugin.Dataset]:
    return [Tis()]
