"""Checks on options that a user may set to any value."""

from typing import Any

from automlk import plugin


def whole_number(owner: Any, option: str, low: int, high: int) -> int:
    """The value of a plugin's option, which must lie from `low` to `high`."""
    value = getattr(owner, option)
    if not isinstance(value, int) or not low <= value <= high:
        raise plugin.InputError(f"The {option} of {owner.name} is a whole number from {low} to {high}, not {value!r}.")
    return value
