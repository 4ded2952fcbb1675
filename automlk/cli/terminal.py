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


def number(value: float) -> str:
    """Four decimals for rates, and four digits for other sizes."""
    return (
        f"{value:.4f}"
        if value == 0 or 1e-3 <= abs(value) < 10
        else f"{value:,.0f}"
        if 1e3 <= abs(value) < 1e9
        else f"{value:.4g}"
    )


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest:02d} s" if minutes else f"{seconds:.1f} s" if seconds < 10 else f"{rest} s"
