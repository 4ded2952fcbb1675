"""Consoles on which users' words stay text."""

import os
import re

from rich.console import Console


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def printable(text: object) -> str:
    """Without control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", str(text))


def short_path(path: str) -> str:
    """Relative to the working directory, if it lies below it."""
    return path.removeprefix(os.getcwd() + os.sep)
