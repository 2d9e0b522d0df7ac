"""Checks on what a caller passes, so that a wrong type is a WrongCall that names the argument."""

import os
import reprlib
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from qbn.errors import WrongCall

_LARGEST_INT = 2**31 - 1


def refusal(name: str, wanted: str, value: object) -> WrongCall:
    shown = f"a {type(value).__name__}" if getattr(value, "ndim", 0) else reprlib.repr(value)
    return WrongCall(f"{name} must be {wanted}, not {shown}")


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise refusal(name, "a string", value)
    return value


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise refusal(name, "True or False", value)
    return bool(value)


def number(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float | np.integer | np.floating):
        raise refusal(name, "a number", value)
    if isinstance(value, int) and abs(value) > sys.float_info.max:
        raise refusal(name, "a number that a float can hold", value)
    return float(value)


def whole(name: str, value: Any, most: int = _LARGEST_INT, least: int = 0) -> int:
    """A float will do, as in `samples=1e6`."""
    if not number(name, value).is_integer() or not least <= value <= most:
        raise refusal(name, f"a whole number from {least} to {most}", value)
    return int(value)


def path(name: str, value: object) -> str:
    if not isinstance(value, str | bytes | os.PathLike):
        raise refusal(name, "a file's path", value)
    return os.fsdecode(value)


def mapping(name: str, value: Any) -> Mapping[Any, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise refusal(name, "a dict", value)
    return value or {}


def listed(value: object) -> list[Any]:
    """One name stands for a list of itself."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def names_in(nodes: object) -> list[str]:
    return [str(node) for node in listed(nodes)]
