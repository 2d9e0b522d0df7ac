"""Python values as the names of states, and as expressions of the language."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from qbn import _core
from qbn.errors import ModelError

UNOBSERVED = -1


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


def _has_labels(index: "pd.Index[Any]") -> bool:
    return not (isinstance(index, pd.RangeIndex) and index.equals(pd.RangeIndex(len(index))))


def in_order(owner: str, states: Sequence[str], items: Any, missing: object = 0.0) -> Any:
    """Items under the names of states, by position. Those that have no names are left as they are."""
    if not isinstance(items, Mapping) and not (isinstance(items, pd.Series) and _has_labels(items.index)):
        return items
    named = {name_of(label): item for label, item in items.items()}
    if unknown := sorted(named.keys() - set(states)):
        raise ModelError(f"'{unknown[0]}' is not a state of {owner}, whose states are {', '.join(states)}")
    if len(named) < len(items):
        raise ModelError(f"a state of {owner} is listed twice")
    return [named.get(state, missing) for state in states]


def cells_of(table: Any, axes: Sequence[tuple[str, Sequence[str]]]) -> Any:
    """`axes` has each parent with its states, and then the node. Labels are matched, where there are any."""
    if not isinstance(table, pd.DataFrame) or len(axes) != 2:
        return in_order(*axes[0], table) if len(axes) == 1 else table
    rows = [in_order(*axes[1], row) for _, row in table.iterrows()]
    return (
        in_order(*axes[0], pd.Series(rows, table.index), [0.0] * len(axes[1][1])) if _has_labels(table.index) else rows
    )


def names_in(nodes: str | Iterable[str] | None) -> list[str]:
    return [] if nodes is None else [nodes] if isinstance(nodes, str) else [str(node) for node in nodes]


def expression_of(value: object) -> str:
    if isinstance(value, str):
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
    if isinstance(value, Mapping) or (isinstance(value, pd.Series) and value.index.inferred_type == "string"):
        return "{" + ", ".join(f"{expression_of(key)}: {expression_of(item)}" for key, item in value.items()) + "}"
    if isinstance(value, Iterable):
        items = ", ".join(map(expression_of, value))
        return "{" + items + "}" if isinstance(value, set | frozenset) else f"[{items}]"
    if isinstance(value, int | float | np.number | np.bool_):
        return str(value).lower()
    raise TypeError(f"a param cannot be {value!r}")
