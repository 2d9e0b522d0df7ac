"""Python values as the names of states, and as expressions of the language."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from qbn import _core
from qbn.errors import ModelError

UNOBSERVED = -1
_NAMING_LABELS = ("string", "categorical", "boolean")


def name_of(value: object) -> str:
    """A gap makes a column of integers into floats, so a whole float is an integer."""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return value.decode() if isinstance(value, bytes) else str(value)


def state_of(model: _core.Model, node: int, value: object) -> int:
    if type(value) is not str:
        if value is None or value is pd.NA or value is pd.NaT or value != value:
            return UNOBSERVED
        value = name_of(value)
    state = model.find_state(node, value)
    return model.state(node, value) if state is None else state


def findings_of(model: _core.Model, evidence: Mapping[str, object]) -> list[tuple[int, int]]:
    """Only those that are observed."""
    findings = []
    for name, value in evidence.items():
        node = model.node(str(name))
        state = state_of(model, node, value)
        if state != UNOBSERVED:
            findings.append((node, state))
    return findings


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
    spelling = {**{s.casefold(): s for s in states if folded[s.casefold()] == 1}, **{s: s for s in states}}
    named = {}
    for label, item in items.items():
        name = name_of(label)
        state = spelling.get(name) or spelling.get(name.casefold())
        if state is None:
            raise ModelError(f"'{name}' is not a state of {owner}, whose states are {', '.join(states)}")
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


def names_in(nodes: str | Iterable[str] | None) -> list[str]:
    return [] if nodes is None else [nodes] if isinstance(nodes, str) else [str(node) for node in nodes]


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
    raise TypeError(f"a param cannot be {value!r}")
