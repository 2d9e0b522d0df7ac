"""Python values as the names of states, and as expressions of the language."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from qbn import _core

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


def names_in(nodes: str | Iterable[str] | None) -> list[str]:
    return [] if nodes is None else [nodes] if isinstance(nodes, str) else [str(node) for node in nodes]


def expression_of(value: object) -> str:
    if isinstance(value, str):
        return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{expression_of(key)}: {expression_of(item)}" for key, item in value.items()) + "}"
    if isinstance(value, Iterable):
        items = ", ".join(map(expression_of, value))
        return "{" + items + "}" if isinstance(value, set | frozenset) else f"[{items}]"
    if isinstance(value, int | float | np.number | np.bool_):
        return str(value).lower()
    raise TypeError(f"a param cannot be {value!r}")
