"""States as Python values, so that an answer compares equal to the data that it is about.

The library knows only names. Those of a node that `add_node` made come back as the values that it was given, and any
others as `pd.read_csv` would read them: as bools if all are true or false, as numbers if all are numbers.
"""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qbn import _core
from qbn.arguments import refusal
from qbn.names import is_gap, name_of

Values = tuple[Any, ...]
Known = dict[str, Values]
"""By node: at first those that the names do not tell, and then the others as they are asked for."""

_TRUTHS = {"false": False, "true": True}
# A code such as 007 is no number, and neither is one that int64 cannot hold.
_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,17})")
_DECIMAL = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")


def values_named(names: Sequence[str]) -> Values:
    values: Values = tuple(names)
    if all(name.lower() in _TRUTHS for name in names):
        values = tuple(_TRUTHS[name.lower()] for name in names)
    elif all(map(_INTEGER.fullmatch, names)):
        values = tuple(map(int, names))
    elif all(map(_DECIMAL.fullmatch, names)):
        values = tuple(map(float, names))
    return values if len(set(values)) == len(names) else tuple(names)


def values_of(node: _core.Node, known: Known) -> Values:
    return known.get(node.name) or known.setdefault(node.name, values_named(node.states))


class Categories(tuple[Any, ...]):
    """Values from a categorical column. pandas compares that only with another of the very same dtype."""

    dtype: pd.CategoricalDtype


def _plain(value: Any) -> Any:
    if isinstance(value, np.datetime64 | np.timedelta64):
        return pd.Index([value])[0]
    # A float32 would no longer equal its column if it were named by its wider form.
    return value.item() if isinstance(value, np.generic) and not isinstance(value, np.float32) else value


def declared_states(node: str, states: Any, has_table: bool) -> tuple[list[str], Values | None]:
    """The names of a new node's states, less any gap, and their values if the names do not tell those."""
    if isinstance(states, str | bytes) or not isinstance(states, Iterable) or getattr(states, "ndim", 1) != 1:
        raise refusal(f"the states of {node}", "a list", states)
    if isinstance(states, set | frozenset) and has_table:
        raise refusal(f"the states of {node}", "a list, in the order of its table", states)
    dtype = getattr(states, "dtype", None)
    if isinstance(states, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        states = np.asarray(states.dropna())
    values = [_plain(state) for state in states if not is_gap(state) and not (isinstance(state, str) and not state)]
    if any(isinstance(value, list | Set | Mapping | np.ndarray) for value in values):
        raise refusal(f"the states of {node}", "single values", values)
    if isinstance(states, set | frozenset):
        values.sort(key=name_of)
    names = [name_of(value) for value in values]
    if isinstance(dtype, pd.CategoricalDtype):
        categories = Categories(values)
        categories.dtype = dtype
        return names, categories
    told = values_named(names)
    is_told = all(type(value) is not np.float32 and value == each for value, each in zip(values, told, strict=True))
    return names, None if is_told or len(set(values)) < len(values) else tuple(values)


_category_type = functools.lru_cache(maxsize=1024)(pd.CategoricalDtype)


def column_of(values: Values, codes: NDArray[Any], has_gaps: bool) -> Any:
    """Bools and numbers get their own dtype, and anything else is categorical. The code of a gap is -1."""
    kinds = set(map(type, values))
    if isinstance(values, Categories) and not kinds <= {bool, int}:
        lookup = np.append(values.dtype.categories.get_indexer(pd.Index(values)), -1)
        return pd.Categorical.from_codes(lookup.take(codes), dtype=values.dtype)
    if kinds == {str}:
        return pd.Categorical.from_codes(codes, dtype=_category_type(values))
    if kinds not in ({bool}, {int}, {float}, {np.float32}) or (lookup := np.array(values)).dtype == object:
        return pd.Categorical.from_codes(codes, pd.Index(values, tupleize_cols=False))
    cells = lookup.take(codes)
    if not has_gaps:
        return cells
    if lookup.dtype.kind == "f":
        return np.where(codes < 0, np.nan, cells)
    return (pd.arrays.BooleanArray if kinds == {bool} else pd.arrays.IntegerArray)(cells, codes < 0)


def column_of_texts(cells: Sequence[str]) -> Any:
    """A column of a CSV file, in which only an empty cell is a gap."""
    texts = np.array(cells, object)
    codes, names = pd.factorize(np.where(texts == "", None, texts))  # type: ignore[call-overload]
    values = values_named(names.tolist())
    column = column_of(values, codes, bool((codes < 0).any()))
    return np.asarray(column) if isinstance(column, pd.Categorical) else column
