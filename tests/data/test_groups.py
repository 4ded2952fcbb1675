"""Rows that are not independent."""

import numpy as np
import pandas as pd
import pytest

from automlk.data import read_test


def visits(name, keys):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: np.repeat(keys, 4), "y": np.repeat(rng.choice(["case", "control"], len(keys)), 4)})
    return frame.assign(a=rng.random(len(frame)), b=rng.random(len(frame)))


CODES = [f"S{number:02}" for number in range(40)]


@pytest.mark.parametrize(
    ("name", "keys"),
    [("subject", CODES), ("who", CODES), ("PatNr", np.arange(40) * 37), ("batch_id", np.arange(40) * 37)],
)
@pytest.mark.parametrize("variant", ["leaking", "harmless", "dropped"])
def test_a_key_that_repeats_is_advised_as_groups(reader, name, keys, variant):
    frame = visits(name, keys)
    if variant == "harmless":
        frame["y"] = np.arange(len(frame)) % 2
    reader.train(frame, drop=(name,) if variant == "dropped" else ())
    (notice,) = reader.notices
    assert f"'{name}' has 40 values in 160 rows" in notice
    assert notice.endswith(f"--groups {name}.")


@pytest.mark.parametrize(("name", "keys"), [("patient age", np.arange(40) + 20), ("batch", ["a", "b"] * 20)])
def test_other_repeats_draw_no_such_advice(reader, name, keys):
    reader.train(visits(name, keys))
    assert "--groups" not in reader.said


def test_replicates_that_are_held_out_together_need_no_groups(reader, assay):
    reader.train(pd.concat([assay, assay]))
    assert "not independent" not in reader.said


@pytest.mark.parametrize("drop", [(), ("subject",)])
def test_test_rows_that_share_a_group_are_counted(reader, drop):
    frame = visits("subject", CODES)
    training = reader.train(frame[:122], groups="subject", drop=drop)
    read_test(reader.write(frame[124:]), training.schema, reader.notices.append, training)
    assert not reader.notices
    read_test(reader.write(frame[122:]), training.schema, reader.notices.append, training)
    assert "2 of the 38 test rows share their subject" in reader.said


def test_test_rows_keep_their_groups_for_the_interval(reader):
    frame = visits("subject", CODES)
    training = reader.train(frame[:120], groups="subject")
    test = read_test(reader.write(frame[120:]), training.schema, reader.notices.append, training)
    assert test.examples.groups.tolist() == frame[120:].subject.factorize()[0].tolist()
    assert test.names[:2].tolist() == [f"{CODES[30]} (line 2)", f"{CODES[30]} (line 3)"]
    few = read_test(reader.write(frame[120:132]), training.schema, reader.notices.append, training)
    assert few.examples.groups is None
    assert "too few groups" in reader.said


@pytest.mark.parametrize(("groups", "shared"), [("scaffold", 4), ("smiles", 1)])
def test_shared_scaffolds_and_molecules_are_counted(reader, assay, groups, shared):
    training = reader.train(assay[:12], groups=groups)
    read_test(reader.write(assay[11:]), training.schema, reader.notices.append, training)
    assert f"{shared} of the 9 test rows share their {groups}" in reader.said
