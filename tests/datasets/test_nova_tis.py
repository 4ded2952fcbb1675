"""The recipes for nova and tis, on small files in the sources' formats."""

import io
import tarfile
import textwrap

import numpy as np
import pytest

from automlk.data.downloads import is_present, locate
from automlk_plugins.datasets.nova import Nova
from automlk_plugins.datasets.tis import Tis

GROUPS = ["talk.politics.guns", "alt.atheism", "comp.sys.mac.hardware", "sci.space"]


def data(examples):
    (view,) = examples.views.values()
    return view.data


def pack(path, posts):
    with tarfile.open(path, "w:gz") as archive:
        for number, (group, subject, body) in enumerate(posts):
            content = f"From: a@{group}\nSubject: {subject}\nLines: 1\n\n{body}".encode("latin-1")
            member = tarfile.TarInfo(f"20news-bydate-train/{group}/{number}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return [path]


@pytest.fixture(scope="module")
def posts():
    bodies = ["The ox: governments, governing GOVERNMENT r2d2", "café", "hardware", "rockets"]
    distinct = [(GROUPS[number % 4], "Re", f"{bodies[number % 4]} {number}") for number in range(1800)]
    return [*distinct, (GROUPS[3], "again", "rockets  3"), (GROUPS[0], "Re", "both"), (GROUPS[3], "Re", "both")]


def test_nova_drops_headers_and_repeats_and_gives_side_labels_for_training_only(tmp_path, posts):
    split = Nova().load(pack(tmp_path / "a.tar.gz", posts), 0, "prior")
    assert (len(split.train), len(split.test)) == (1754, 46)
    assert not any("From" in text or "both" in text for text in data(split.train))
    assert split.test.side == {}
    assert set(zip(*split.train.side.values(), split.train.y, strict=True)) == {
        ("talk", "talk.politics", "talk.politics.guns", 1),
        ("alt", "alt.atheism", "alt.atheism", 1),
        ("comp", "comp.sys", "comp.sys.mac.hardware", 0),
        ("sci", "sci.space", "sci.space", 0),
    }
    repacked = Nova().load(pack(tmp_path / "b.tar.gz", posts[::-1]), 0, "prior")
    assert list(data(repacked.test)) == list(data(split.test))


def test_novas_agnostic_track_follows_the_organisers_recipe_on_the_same_posts(tmp_path, posts):
    paths = pack(tmp_path / "a.tar.gz", posts)
    prior, agnostic = (Nova().load(paths, 1, track) for track in ("prior", "agnostic"))
    assert agnostic.train.side == {}
    assert list(agnostic.test.y) == list(prior.test.y)
    # Of the first body only "governm" and "governi" are left.
    assert data(agnostic.train).sum(axis=1).tolist() == [1 + ("govern" in text) for text in data(prior.train)]


def test_tis_centres_each_atg_hides_the_ends_and_keeps_sequences_whole(tmp_path):
    sequence, marks = "CCATGCX" + "C" * 103 + "ATG" + "G" * 7, "." * 110 + "i" + "E" * 9
    lines = [f"{line}      80" for text in (sequence, marks) for line in textwrap.wrap(text, 80)]
    (tmp_path / "v.txt").write_text("\n".join(["   120 NAME.1 CAT X1 Eukaryotae", *lines] * 10))
    split, again, other = (Tis().load([tmp_path / "v.txt"], seed, "prior") for seed in (0, 0, 1))

    assert (list(split.train.y), list(split.test.y)) == ([0, 1] * 8, [0, 1] * 2)
    assert not set(split.train.groups) & set(split.test.groups)
    assert list(split.train.groups[::2]) == list(split.train.groups[1::2])
    false, true = data(split.train)[:2]
    assert (false[98:106], true[:110]) == ("CCATGCNC", sequence[10:])
    assert {len(window) for window in data(split.train)} == {200}
    overhang = "".join(window[110:] for window in data(split.train)[1::2])
    assert set(overhang) == set("ACGT")
    assert overhang.count("C") / len(overhang) == pytest.approx(106 / 119, abs=0.05)
    assert list(data(split.train)) == list(data(again.train)) != list(data(other.train))


def test_the_real_tis_has_the_published_counts():
    if not is_present(Tis.files[0]):
        pytest.skip("AUTOMLK_DATA lacks tis/vertebrates.txt")
    split = Tis().load([locate(Tis.files[0], print)], 5, "prior")
    assert np.bincount([*split.train.y, *split.test.y]).tolist() == [10191, 3312]
