"""Rows to predict, from files and from memory."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from automlk.data import Roles, Schema, digest, training_from_memory
from automlk.errors import InputError
from automlk.plugin import Examples, View

X = np.random.default_rng(0).random((12, 4))
Y = np.arange(12) % 2


def from_memory(X, y=Y, target=None, **extra):
    return training_from_memory(X, y, Roles(target), lambda notice: None, **extra)


def block_of(schema, source):
    (block,) = schema.blocks(source, lambda notice: None)
    return block


def test_columns_are_matched_by_name(reader, mixed):
    training = reader.train(mixed)
    shuffled = mixed.drop(columns="y").iloc[:, ::-1].assign(extra=1).rename(columns={"age": " AGE"})
    for block in (reader.block(training, shuffled), block_of(training.schema, shuffled)):
        assert digest(block.examples) == digest(training.train.examples.unlabelled())
    with pytest.raises(InputError, match=r"lacks the column 'income'.* If 'incomes' is"):
        reader.block(training, mixed.rename(columns={"income": "incomes"}))
    with pytest.raises(InputError, match="no header"):
        reader.block(training, mixed.to_csv(index=False, header=False))
    with pytest.raises(InputError, match="two columns called 'age'"):
        reader.block(training, pd.concat([mixed, mixed.age + 1], axis=1))


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ",", "date_format": "%d/%m/%Y"}])
def test_a_row_reads_the_same_alone(reader, mixed, options):
    mixed = mixed.assign(income=(mixed.income / 1000).round(3), age=mixed.age.where(mixed.index > 2))
    training = reader.train(mixed.to_csv(index=False, **options))
    for row in range(12):
        alone = reader.block(training, mixed[row : row + 1].to_csv(index=False, **options))
        assert digest(alone.examples) == digest(training.train.examples.unlabelled()[row : row + 1])


def test_rows_say_why_they_cannot_be_used(reader, mixed):
    training, new = reader.train(mixed), mixed[:6].astype(str)
    new.loc[0, "age"], new.loc[1, "visit"], new.loc[2, "smoker"] = "old", "01/02/2024", "perhaps"
    new.loc[3, "city"], new.loc[4, "income"] = "Lima", ""
    block = reader.block(training, new)
    assert block.problems[:4] == [
        "'old' in age is not a number",
        "'01/02/2024' in visit could have the day or the month first",
        "'perhaps' in smoker is neither true nor false",
        "",
    ]
    assert block.examples.views["table"].data.city.tolist() == new.city[3:].tolist()
    assert "never saw: 'Lima'" in reader.said


def test_without_a_header_the_target_may_be_there_or_not(reader):
    def text(*columns):
        return pd.DataFrame(np.column_stack(columns)).to_csv(index=False, header=False)

    training = reader.train(text(Y, X), "1")
    for content in (text(Y, X), text(X), text(Y, X).replace("\n", ",\n"), text(X[:1])):
        table = reader.block(training, content).examples.views["table"].data
        assert np.array_equal(table, X[: content.count("\n")])
    for content, message in ((text(X[:, 1:]), "has 3 columns"), (text(X).replace("\n", ",\n"), "unclear")):
        with pytest.raises(InputError, match=message):
            reader.block(training, content)


def test_a_file_of_one_column_is_not_split(reader, mixed):
    training, texts = reader.train(mixed[["note", "y"]]), ["fine", "well, thanks", "", "so; so"]
    for header, name in (("", "new.txt"), ("note\n", "new.txt"), ("note\n", "new.csv")):
        assert reader.block(training, header + "\n".join(texts), name).examples.views["note"].data.tolist() == texts
    assert len(reader.block(training, mixed).examples) == len(mixed)
    numbers = reader.block(reader.train(mixed[["age", "y"]]), "age\n1,5\n2,25\n")
    assert numbers.examples.views["table"].data.age.tolist() == [1.5, 2.25]


def test_files_are_read_in_blocks_as_they_are_asked_for(reader):
    training = reader.train("x,y\n1,a\n5,b\n2,a\n9,b\n")
    path = reader.write("x\n" + "".join(f"{row}\n" for row in range(20_000)) + "9" * 1_000_001, "long.csv")
    blocks = training.schema.blocks(path, print)
    first, second = (next(blocks).examples.views["table"].data.x.tolist() for _ in range(2))
    assert first + second == list(range(2 * 8192))
    with pytest.raises(InputError, match="Line 20002"):
        next(blocks)


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (X, "vectors"),
        (X.tolist(), "vectors"),
        (X.reshape(12, 2, 2), "images"),
        (np.where(X < 0.1, np.nan, X), "table"),
        (sparse.coo_matrix(X), "counts"),
        (sparse.csr_array(X - 0.5), "vectors"),
        (pd.DataFrame(X), "table"),
        (np.array([[row / 2, "ab"[row % 2]] for row in range(12)], object), "table"),
        (["C" * row + "O" for row in range(1, 13)], "molecules"),
        (pd.Series([f"one of many fine sentences, number {row}" for row in range(12)]), "text"),
    ],
)
def test_data_in_memory_reads_the_same_twice(data, kind):
    training = from_memory(data)
    assert [view.kind for view in training.train.examples.views.values()] == [kind]
    assert digest(block_of(training.schema, data).examples) == digest(training.train.examples.unlabelled())


def test_a_frame_reads_like_its_file(reader, mixed):
    assert digest(from_memory(mixed, None, "y").train.examples) == digest(reader.train(mixed).train.examples)


def test_labels_from_memory_are_taken_exactly():
    assert from_memory(X, ["NA", "yes", "Yes"] * 4).schema.classes == ("NA", "Yes", "yes")
    assert [type(label) for label in from_memory(X, Y > 0).schema.classes] == [bool, bool]
    assert len(from_memory(X, [None, *Y[1:]]).train.examples) == 11


@pytest.mark.parametrize("data", [X, pd.DataFrame(X)])
def test_rows_of_weight_zero_are_dropped(data):
    examples = from_memory(data, [2, *Y[1:]], weights=np.arange(12), groups=list("aabbccddeeff")).train.examples
    assert np.array_equal(examples.views["table"].data, X[1:])
    assert (examples.n_classes, examples.weights.tolist()) == (2, list(range(1, 12)))
    assert examples.groups.tolist() == [row // 2 for row in range(1, 12)]


def test_bad_arrays():
    for data, y, message in ((X, Y[1:], "12 rows"), (X[:, 0], Y, "Reshape"), (X * np.inf, Y, "infinity")):
        with pytest.raises(InputError, match=message):
            from_memory(data, y)
    schema = from_memory(X).schema
    with pytest.raises(InputError, match="has 3 columns, but the model needs 4"):
        block_of(schema, X[:, 1:])
    assert block_of(schema, [[1, 2, 3, 4], [1, np.nan, 3, 4]]).usable.tolist() == [True, False]
    assert len(block_of(schema, X * np.nan).examples) == 0


def test_models_of_named_data_sets_read_files(reader):
    def block(view, content):
        return block_of(Schema.of(Examples({"smiles": view}, n_classes=2)), reader.write(content))

    molecules = block(View("molecules", np.array(["C"], object)), "id,structure\n1,OCC\n2,c1ccccc1\n")
    assert molecules.examples.views["smiles"].data.tolist() == ["CCO", "c1ccccc1"]
    images = block(View("images", np.zeros((1, 2, 2))), "id,a,b,c,d\nfirst,1,2,3,9\nsecond,1,2,,4\n")
    assert images.examples.views["smiles"].data.tolist() == [[[1, 2], [3, 9]]]
    assert images.identifiers["id"].tolist() == ["first", "second"]


def test_a_plugins_own_kind_is_taken_from_memory_only(reader):
    graphs = np.array([{1: 2}, {2: 3}])
    examples = Examples({"graph": View("graphs", graphs)}, n_classes=2)
    for source in (graphs, list(graphs), examples):
        assert block_of(Schema.of(examples), source).examples.views["graph"].data.tolist() == graphs.tolist()
    with pytest.raises(InputError, match="'graphs'"):
        block_of(Schema.of(examples), reader.write("x\n1\n"))


@pytest.mark.parametrize("change", [{"task": "magic"}, {"classes": [[1], [2]]}, {"inputs": []}, {"named": "yes"}])
def test_a_damaged_schema_is_refused(change):
    with pytest.raises(InputError, match="damaged"):
        Schema.from_dict(from_memory(X).schema.to_dict() | change)
