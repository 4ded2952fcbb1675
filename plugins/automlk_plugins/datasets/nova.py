"""NOVA: whether a Usenet post is about politics or religion."""

import re
import tarfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Examples, SourceFile, Split, View
from automlk_plugins.datasets._draws import distinct_rows, stratified_draw
from automlk_plugins.preprocessors._vocabulary import in_vocabulary, learn_vocabulary, presence
from automlk_plugins.preprocessors.text._words import word_bags, words

_ARCHIVE = "nova/20news-bydate.tar.gz"
_POSITIVE = ("talk.politics.", "talk.religion.misc", "soc.religion.christian", "alt.atheism")
_CLASSES = ("other", "politics or religion")
#: How many parts of a newsgroup's name each side label keeps.
_LEVELS = {"top": 1, "branch": 2, "newsgroup": None}


class Nova(plugin.Dataset):
    name = "nova"
    title = "Usenet posts on politics or religion, against other topics"
    size = "1,754 training and about 17,000 test posts, 27% positive"
    source = "20 Newsgroups, by-date version"
    credit = "K. Lang (1995); by-date version by J. Rennie"
    metric = "ber"
    files = (
        SourceFile(
            _ARCHIVE,
            "8f1b2514ca22a5ade8fbb9cfa5727df95fa587f4c87b786e15c759fa66d95610",
            "https://ndownloader.figshare.com/files/5975967",
            alternatives=(SourceFile(_ARCHIVE, "5571c05aa6dfb3225bac276ff90c590dee5fc2141cc5f73ce8d5d71820cf3f97"),),
        ),
    )

    def load(self, paths: Sequence[Path], split: int, track: str) -> Split:
        # Sorted, so that the draw does not depend on how the archive was packed.
        newsgroups, subjects, bodies = np.array(sorted(_posts(paths[0])), object).T
        y = np.array([name.startswith(_POSITIVE) for name in newsgroups], np.int64)
        keys = np.array(
            [" ".join(body.split()) or subject for subject, body in zip(subjects, bodies, strict=True)], object
        )
        kept, disputed = distinct_rows(keys, y)
        train, test = (kept[rows] for rows in stratified_draw(y[kept], 1754, split))
        notice = (
            f"Kept {len(kept):,} of {len(y):,} posts: {disputed:,} are filed under both classes, "
            f"and {len(y) - len(kept) - disputed:,} are repeats."
        )

        texts = subjects + "\n" + bodies
        if track == plugin.AGNOSTIC:
            views, side = {"words": _organisers_bag(texts, train)}, {}
        else:
            views = {"text": View(plugin.TEXT, texts)}
            side = {level: _cut(newsgroups, depth) for level, depth in _LEVELS.items()}
        examples = Examples(views, y, n_classes=2)
        return Split(Examples(views, y, n_classes=2, side=side)[train], examples[test], _CLASSES, (notice,))


def _posts(path: Path) -> Iterator[tuple[str, str, str]]:
    """(newsgroup, subject, body). The other headers would give the newsgroup away."""
    with tarfile.open(path) as archive:
        for member in archive:
            if stream := archive.extractfile(member):
                headers, _, body = stream.read().decode("latin-1").replace("\r", "").partition("\n\n")
                subject = re.search(r"^Subject:(.*)", headers, re.MULTILINE)
                yield member.name.split("/")[-2], subject[1].strip() if subject else "", body


def _cut(newsgroups: Array, depth: int | None) -> Array:
    return np.array([".".join(name.split(".")[:depth]) for name in newsgroups])


def _organisers_bag(texts: Array, train: Array) -> View:
    """The presence of each word's first seven letters, without short words, common ones and those with digits."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    bags = word_bags(
        (word[:7] for word in set(words(text)) - ENGLISH_STOP_WORDS if len(word) >= 3 and word.isalpha())
        for text in texts
    )
    return View(plugin.COUNTS, presence(in_vocabulary(learn_vocabulary(bags[train]), bags)))


@plugin.hookimpl
def automlk_datasets() -> list[plugin.Dataset]:
    return [Nova()]
