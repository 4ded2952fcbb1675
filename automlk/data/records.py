"""What goes into a reading of users' data, and what comes out."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from automlk.numerics.products import Array
from automlk.plugin.examples import Examples

if TYPE_CHECKING:
    import pandas as pd

    from automlk.data.schema import Schema

#: Receives notices as plain sentences.
Notify = Callable[[str], None]


@dataclass(frozen=True)
class Roles:
    """What the user has said about the columns. Each is given by name, by number from 1, or as "last"."""

    target: str | None = None
    task: str | None = None
    #: A column, or "scaffold" for molecules.
    groups: str | None = None
    drop: tuple[str, ...] = ()
    smiles: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    dna: tuple[str, ...] = ()
    #: Height and width of the images whose pixels are the numeric columns.
    image: tuple[int, int] | None = None
    #: The label table of a FASTA, SMILES or SDF file.
    labels: Path | None = None


@dataclass(frozen=True, eq=False)
class Labelled:
    examples: Examples
    #: (n,) each row's identifier, or else its place, such as "line 12".
    names: Array


@dataclass(frozen=True, eq=False)
class Grouping:
    """What the training rows were grouped by."""

    #: None for scaffolds.
    column: str | None
    #: The column's different cells.
    values: frozenset[str] = frozenset()


@dataclass(frozen=True, eq=False)
class Training:
    train: Labelled
    #: The labelled validation or test part of a challenge folder.
    test: Labelled | None
    schema: "Schema"
    #: Short lines that say how each column was read, and why this is the task.
    reading: list[str]
    grouping: Grouping | None = None


@dataclass(frozen=True, eq=False)
class Block:
    """m consecutive rows to predict."""

    #: The usable rows only; there may be none.
    examples: Examples
    #: (m,) booleans.
    usable: Array
    #: (m,) why a row cannot be used, or "".
    problems: list[str]
    #: The m rows of the input's identifier columns.
    identifiers: "pd.DataFrame"
