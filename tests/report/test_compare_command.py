"""Finding two runs, refusing those that cannot be paired, and saying the verdict."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from automlk import InputError, Result
from automlk.evaluation.decision import Predictions
from automlk.evaluation.intervals import Scored
from automlk.run.comparison import Comparison, latest_of_each_track, paired_difference, paired_rows


@pytest.fixture(scope="module")
def searched(tmp_path_factory, automlk_command):
    folder, rng = tmp_path_factory.mktemp("compare"), np.random.default_rng(0)
    for name in ("<b>rows.csv", "test.csv"):
        table = pd.DataFrame(rng.normal(size=(80, 2)), columns=["a", "b"])
        table.assign(y=np.where(table.a + rng.normal(size=80) > 0, "yes", "no")).to_csv(folder / name, index=False)
    words = "search --dataset <b>rows.csv --test test.csv --target y --track both --trials 1 --no-tracking --json"
    return folder, automlk_command(folder, *words.split())


@pytest.fixture
def runs(searched, tmp_path, monkeypatch):
    """The agnostic and the prior run, copied to a working directory of their own."""
    shutil.copytree(searched[0] / "automlk-runs", tmp_path / "automlk-runs")
    monkeypatch.chdir(tmp_path)
    return [Result.load(folder) for folder in sorted(Path("automlk-runs").iterdir())]


def rewrite(result, **changes):
    path = Path(result.folder, "scored.npz")
    replace(Scored.load(path), **changes).save(path)


def test_both_tracks_end_with_the_verdict_and_keep_stdout_for_json(searched):
    _, done = searched
    assert [run["track"] for run in json.loads(done.stdout)] == ["agnostic", "prior"]
    assert done.stderr.splitlines()[-1].startswith("The two tracks cannot be told apart")


def test_the_command_finds_the_runs_of_a_path_and_writes_a_page(searched, automlk_command, read_page):
    found = json.loads(automlk_command(searched[0], "compare", "--dataset", "./<b>rows.csv", "--json").stdout)
    agnostic, prior = (run["estimate"]["value"] for run in found["runs"])
    assert found["difference"]["value"] == pytest.approx(prior - agnostic)
    page = read_page(Path(found["page"]).parent, "comparison.html")
    page.assert_inert()
    for text in (f"{agnostic:.4f}", f"{prior:.4f}", "cannot be told apart", "comparison · <b>rows"):
        assert text in page.text


def test_the_command_takes_folders_in_either_order(runs, automlk_command):
    y = paired_rows(*runs)[0].y
    rewrite(runs[1], predictions=replace(paired_rows(*runs)[1].predictions, value=y))
    done = automlk_command(".", "compare", runs[1].folder, runs[0].folder)
    assert done.stdout.splitlines()[-1].startswith("Prior knowledge helped: the BER on the prior track is")


def test_a_worse_prior_track_hurt(runs):
    prior = paired_rows(*runs)[1]
    rewrite(runs[1], predictions=replace(prior.predictions, value=1 - prior.y))
    assert Comparison.of(*runs).sentence.startswith("Prior knowledge hurt")
    assert Comparison.of(runs[0], replace(runs[1], track="agnostic")).sentence.startswith("The first run is better")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"pairing": "other"}, "different examples"),
        ({"metric": "auc"}, "different metrics"),
        ({"estimate": None}, "no estimate"),
    ],
)
def test_runs_that_cannot_be_paired_are_refused(runs, change, words):
    with pytest.raises(InputError, match=words):
        paired_difference(runs[0], replace(runs[1], **change))


def test_other_labels_and_damaged_files_are_refused(runs):
    rewrite(runs[1], y=1 - paired_rows(*runs)[1].y)
    with pytest.raises(InputError, match="different rows"):
        paired_difference(*runs)
    Path(runs[1].folder, "scored.npz").write_bytes(b"PK\x03\x04")
    with pytest.raises(InputError, match="damaged"):
        paired_difference(*runs)


def test_rows_that_either_run_groups_are_resampled_together(runs):
    rewrite(runs[0], groups=np.r_[0, 0, 2:80])
    rewrite(runs[1], groups=np.r_[0, 1, 1, 3:80])
    groups = paired_rows(*runs)[0].groups
    assert (groups == groups[0]).sum() == 3
    assert len(set(groups)) == 78


def test_a_run_with_fewer_folds_is_paired_on_those(runs):
    whole = paired_rows(*runs)[1]
    predictions = Predictions(**{name: values[:50] for name, values in whole.predictions.arrays().items()})
    rewrite(runs[1], y=whole.y[:50], predictions=predictions, groups=whole.groups[:50], weights=whole.weights[:50])
    comparison = Comparison.of(runs[0], replace(runs[1], estimate={**runs[1].estimate, "method": "50 rows"}))
    assert comparison.difference.rows == 50
    assert "fewer folds" in comparison.caveats[0]


def test_other_options_that_differ_are_named(runs):
    assert Comparison.of(*runs).caveats == []
    (caveat,) = Comparison.of(runs[0], replace(runs[1], options={**runs[1].options, "trials": 9})).caveats
    assert "trials is 1 and 9" in caveat


def test_the_latest_run_of_each_track_is_taken_wherever_it_lies(runs, tmp_path):
    for name, finished, source in [
        ("new", "2999", runs[1].source),
        ("old", "1999", runs[1].source),
        ("x", "3000", "/x"),
    ]:
        replace(runs[1], folder=str(tmp_path / name), finished=finished, source=source).save()
    Path("automlk-runs", "broken").mkdir()
    Path("automlk-runs", "broken", "result.json").write_text("{")
    found = latest_of_each_track(runs[1].source, [tmp_path / name for name in ("new", "old", "x", "gone")])
    assert [Path(run.folder) for run in found] == [Path(runs[0].folder), (tmp_path / "new").resolve()]


def test_a_missing_track_is_named(runs):
    shutil.rmtree(runs[0].folder)
    with pytest.raises(InputError, match="--track agnostic"):
        latest_of_each_track("<b>rows")
    with pytest.raises(InputError, match=r"there are runs on <b>rows.*--track both"):
        latest_of_each_track("other")
