import json

import numpy as np
import pandas as pd
import pytest

from automlk.data import Roles, Schema, read_training


class Reader:
    """Writes files into a test's folder, reads them, and keeps the notices."""

    def __init__(self, folder):
        self.folder, self.notices = folder, []

    def write(self, content, name="data.csv"):
        path = self.folder / name
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def path(self, source, name):
        return self.write(source, name) if isinstance(source, str | bytes | pd.DataFrame) else source

    def train(self, source, target="y", name="data.csv", **roles):
        training = read_training(self.path(source, name), Roles(target, **roles), self.notices.append)
        assert Schema.from_dict(json.loads(json.dumps(training.schema.to_dict()))) == training.schema
        return training

    def block(self, training, source, name="new.csv"):
        (block,) = training.schema.blocks(self.path(source, name), self.notices.append)
        return block

    def column(self, cells, name="x", separator=","):
        """Train on a table with these cells in one column."""
        frame = pd.DataFrame({"other": np.sin(np.arange(len(cells))), name: cells, "y": np.arange(len(cells)) % 2})
        return self.train(frame.to_csv(index=False, sep=separator))

    @property
    def said(self):
        return "\n".join(self.notices)


@pytest.fixture
def reader(tmp_path):
    return Reader(tmp_path)


@pytest.fixture
def mixed():
    rng, rows = np.random.default_rng(0), 40
    words = ["the", "patient", "felt", "well,", "after", "a", "long", "walk"]
    return pd.DataFrame(
        {
            "sample_id": [f"S-{row:03}" for row in range(rows)],
            "age": rng.integers(18, 80, rows),
            "income": rng.lognormal(9, 1, rows).round(2),
            "city": rng.choice(["Zürich", "New York", "Oslo"], rows),
            "smoker": rng.choice(["yes", "no"], rows),
            "visit": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 600, rows), "D"),
            "note": [" ".join(rng.choice(words, 8)) for _ in range(rows)],
            "y": rng.choice(["active", "inactive"], rows),
        }
    )


@pytest.fixture
def assay():
    rings = ["c1ccccc1", "C1CCCCC1", "c1ccncc1", "C1CCOC1"]
    smiles = ["C" * length + ring for ring in rings for length in range(1, 6)]
    return pd.DataFrame({"compound": [f"M{row}" for row in range(20)], "smiles": smiles, "y": np.arange(20) / 4 + 4})
