"""Users' data: reading files and arrays for training, and reading new rows the same way."""

from automlk.data.copies import digest, group_copies
from automlk.data.records import Block, Labelled, Notify, Roles, Training
from automlk.data.schema import Schema
from automlk.data.training import read_test, read_training, training_from_memory

__all__ = [
    "Block",
    "Labelled",
    "Notify",
    "Roles",
    "Schema",
    "Training",
    "digest",
    "group_copies",
    "read_test",
    "read_training",
    "training_from_memory",
]
