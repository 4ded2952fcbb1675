"""The errors that reach users as one sentence, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class AutomlkError(Exception):
    """A run that cannot go on for a known reason. The command exits with status 1."""


class InputError(AutomlkError, ValueError):
    """Bad input or usage. The message names the cause and the way out; the command exits with status 2."""


class OutOfTime(AutomlkError):
    """The deadline passed in the middle of a trial."""


class ClusterError(AutomlkError):
    """The scheduler or its workers cannot be reached."""


def unknown_name(what: str, name: str, valid: Iterable[str]) -> InputError:
    """The error for a name that is not among the valid ones, with the nearest of them."""
    names = sorted(valid)
    by_lower_case = {known.lower(): known for known in names}
    nearest = get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.5)
    hint = f" Did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""
    listing = ", ".join(names[:60]) + (", ..." if len(names) > 60 else "")
    return InputError(f"There is no {what} {name!r}.{hint} Choose from: {listing or 'none'}.")
