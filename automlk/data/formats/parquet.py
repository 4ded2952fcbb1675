"""Parquet files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from automlk.data import limits
from automlk.data.cells import Cells, as_text, text_cells
from automlk.data.records import Notify
from automlk.data.schema import CATEGORY
from automlk.data.sources import Chunk, Table, chunk_rows, no_rows, unique_names
from automlk.data.wording import quoted


def read(path: Path, notify: Notify) -> Table:
    from pyarrow.parquet import ParquetFile, read_schema

    fields = list(read_schema(path))
    if nested := [field.name for field in fields if pa.types.is_nested(field.type)]:
        notify(f"In {path}, columns of lists or records are not read: {quoted(nested)}.")
    flat = [field for field in fields if not pa.types.is_nested(field.type)]
    if not flat:
        raise no_rows(str(path))
    names = unique_names(str(path), [field.name for field in flat], notify)

    def chunks() -> Iterator[Chunk]:
        done = 0
        with ParquetFile(path, buffer_size=1 << 16, pre_buffer=False) as file:
            for batch in file.iter_batches(chunk_rows(len(names)), use_threads=False):
                columns = [_cells(path, array) for array in batch.columns if not pa.types.is_nested(array.type)]
                yield Chunk(columns, done + 1 + np.arange(len(batch)))
                done += len(batch)

    types = {name: CATEGORY for name, field in zip(names, flat, strict=True) if pa.types.is_dictionary(field.type)}
    return Table(str(path), names, chunks(), unit="row", types=types)


def _cells(path: Path, array: Any) -> Cells:
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pa.types.is_integer(array.type):
        return array
    if pa.types.is_floating(array.type) or pa.types.is_decimal(array.type):
        return array.cast(pa.float64(), safe=False)
    if pa.types.is_duration(array.type):
        return pc.divide(array.cast(pa.duration("us"), safe=False).cast(pa.int64()).cast(pa.float64(), safe=False), 1e6)
    is_text = pa.types.is_string(array.type) or pa.types.is_large_string(array.type)
    cells = text_cells(array.cast(pa.string()) if is_text else [as_text(value) for value in array.to_pylist()])
    limits.check_cell(str(path), pc.max(pc.utf8_length(cells)).as_py() or 0)
    return cells
