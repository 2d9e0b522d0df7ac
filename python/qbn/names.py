"""Python values as the names of states, and as expressions of the language."""

import datetime
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import Any

import numpy as np
import pandas as pd

from qbn import _core
from qbn.errors import ModelError, WrongCall

UNOBSERVED = -1
SEVERAL = -2
"""For a value that names a set of states, which `members_of` gives."""

_NAMING_LABELS = ("string", "categorical", "boolean")
_FINE_UNITS: tuple[Any, ...] = ("microseconds", "nanoseconds")
_FLOAT32_MAX = float(np.finfo(np.float32).max)


def is_gap(value: object) -> bool:
    if isinstance(value, np.ndarray | pd.Series):
        return False
    return value is None or value is pd.NA or bool(value != value)


def name_of(value: object) -> str:
    """Equal values get one name, whichever of the types of Python, NumPy and pandas holds them."""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    # A gap makes a column of integers into floats.
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, datetime.date | np.datetime64):
        return str(pd.Timestamp(value)).removesuffix(" 00:00:00")
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return str(pd.Timedelta(value))
    if isinstance(value, pd.Interval):
        brackets = str(value)
        return f"{brackets[0]}{name_of(value.left)}, {name_of(value.right)}{brackets[-1]}"
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def spellings_of(value: object) -> Iterator[str]:
    """Its own name, and then those that a model from elsewhere may have for it."""
    yield name_of(value)
    if isinstance(value, datetime.date | np.datetime64):
        moment = pd.Timestamp(value)
        yield from (str(moment), moment.isoformat(), *(moment.isoformat(timespec=unit) for unit in _FINE_UNITS))
    elif isinstance(value, float | np.floating):
        # pandas widens the float32 0.1 to 0.10000000149011612 in some places and not in others.
        wide = float(value)
        yield repr(wide)
        if abs(wide) <= _FLOAT32_MAX and float(np.float32(wide)) == wide:
            yield str(np.float32(wide))
    elif isinstance(value, pd.Interval | np.timedelta64):
        yield str(value)


def _find(model: _core.Model, node: int, value: object) -> int | None:
    return next((state for name in spellings_of(value) if (state := model.find_state(node, name)) is not None), None)


def one_state_of(model: _core.Model, node: int, value: object) -> int:
    state = _find(model, node, value)
    if state is None and isinstance(value, list | np.ndarray | Mapping):
        raise WrongCall(
            f"{model.name(node)} is given a {type(value).__name__}; "
            "give one state, a set {...} for one of several, or likelihood= for weights"
        )
    # The library has the message for a name that is no state.
    return model.state(node, name_of(value)) if state is None or state == UNOBSERVED else state


def state_of(model: _core.Model, node: int, value: object) -> int:
    """As a cell of data: a state, UNOBSERVED or SEVERAL."""
    if type(value) is str:
        state = model.find_state(node, value)
    elif isinstance(value, Set):
        return SEVERAL
    else:
        state = UNOBSERVED if is_gap(value) else _find(model, node, value)
    if state is None:
        return SEVERAL if isinstance(value, str) and "|" in value else one_state_of(model, node, value)
    return state


def members_of(model: _core.Model, node: int, several: Any) -> list[int]:
    """The states in a set, or in "LOW|NORMAL"."""
    members = several.split("|") if isinstance(several, str) else several
    if not members:
        raise ModelError(f"{model.name(node)} is given an empty set of states")
    return sorted({one_state_of(model, node, member) for member in members})


def _has_labels(items: Any, states: Sequence[str]) -> bool:
    """A Series that is numbered from 0 goes by position, unless those numbers are the states."""
    if not isinstance(items, pd.Series):
        return isinstance(items, Mapping)
    is_numbered = isinstance(items.index, pd.RangeIndex) and items.index.equals(pd.RangeIndex(len(items)))
    return not is_numbered or set(map(str, items.index)) == set(states)


def in_order(owner: str, states: Sequence[str], items: Any, missing: object = 0.0) -> Any:
    """Items under the names of states, by position. Those that have no names are left as they are."""
    if not _has_labels(items, states):
        return items
    folded = Counter(state.casefold() for state in states)
    known = {**{s.casefold(): s for s in states if folded[s.casefold()] == 1}, **{s: s for s in states}}
    named = {}
    for label, item in items.items():
        state = next(
            (known[key] for name in spellings_of(label) for key in (name, name.casefold()) if key in known), ""
        )
        if not state:
            raise ModelError(f"'{name_of(label)}' is not a state of {owner}, whose states are {', '.join(states)}")
        if state in named:
            raise ModelError(f"the state {state} of {owner} is listed twice")
        named[state] = item
    return [named.get(state, missing) for state in states]


def cells_of(table: Any, axes: Sequence[tuple[str, Sequence[str]]]) -> Any:
    """`axes` has each parent with its states, and then the node. Labels are matched, where there are any."""
    if isinstance(table, pd.DataFrame) and len(axes) == 2:
        table = pd.Series([cells_of(row, axes[1:]) for _, row in table.iterrows()], table.index)
    if not axes or not isinstance(table, Mapping | pd.Series | list | tuple):
        return table
    rows = in_order(*axes[0], table, np.zeros([len(states) for _, states in axes[1:]]))
    return [cells_of(row, axes[1:]) for row in rows]


def expression_of(value: object) -> str:
    if isinstance(value, str):
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
    if isinstance(value, Mapping) or (isinstance(value, pd.Series) and value.index.inferred_type in _NAMING_LABELS):
        return "{" + ", ".join(f"{expression_of(key)}: {expression_of(item)}" for key, item in value.items()) + "}"
    if isinstance(value, Iterable):
        items = ", ".join(map(expression_of, value))
        return "{" + items + "}" if isinstance(value, set | frozenset) else f"[{items}]"
    if isinstance(value, int | float | np.number | np.bool_):
        return str(value).lower()
    raise WrongCall(f"a param cannot be {value!r}")
