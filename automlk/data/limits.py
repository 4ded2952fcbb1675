"""How much is read. Prediction from tables streams, so there only the limits on one row apply."""

from typing import Final

from automlk.errors import InputError

ROWS: Final = 10_000_000
COLUMNS: Final = 200_000
SPARSE_COLUMNS: Final = 20_000_000
#: Rows × columns of a table, or the entries that a sparse matrix stores.
CELLS: Final = 200_000_000
#: Of a file's content once it is unpacked.
BYTES: Final = 2_000_000_000
CELL_LENGTH: Final = 1_000_000
LINE_LENGTH: Final = 20_000_000
SMILES_LENGTH: Final = 5_000
CLASSES: Final = 1_000


def check(origin: str, count: int, limit: int, what: str, remedy: str) -> None:
    if count > limit:
        raise InputError(f"{origin} is over the limit of {limit:,} {what}. {remedy}.")


def check_columns(origin: str, columns: int, sparse: bool = False) -> None:
    check(origin, columns, SPARSE_COLUMNS if sparse else COLUMNS, "columns", "Select fewer")


def check_size(origin: str, rows: int = 0, cells: int = 0, size: int = 0) -> None:
    remedy = "Use a part of the rows"
    check(origin, rows, ROWS, "rows", remedy)
    check(origin, cells, CELLS, "cells", remedy)
    check(origin, size, BYTES, "bytes unpacked", remedy)


def check_cell(where: str, length: int) -> None:
    check(where, length, CELL_LENGTH, "characters in a cell", "Shorten it")
