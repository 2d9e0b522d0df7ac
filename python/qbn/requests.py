"""Keyword arguments and frames, as the library's Request."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qbn import _core
from qbn.errors import ModelError, WrongCall
from qbn.names import UNOBSERVED, findings_of, in_order, names_in, state_of

Frame = pd.DataFrame | NDArray[Any]
Case = Mapping[str, object] | None


class Options(TypedDict, total=False):
    """Those of the command line, and how to read a frame."""

    only: str | Iterable[str]
    do: Mapping[str, object]
    likelihood: Mapping[str, Sequence[float] | Mapping[Any, float]]
    method: Literal["exact", "ancestral", "weighted", "gibbs", "neural", "neural-weighted", "policy"]
    samples: int
    cycles: int
    chains: int
    seed: int
    steps: int
    limit: int
    trials: int
    until: str
    beta: float
    gamma: float
    epsilon: float
    random_order: bool
    memory: float
    engine: Literal["auto", "interpreter", "jit"]
    threads: int
    progress: Callable[[float], object]
    columns: Sequence[str]
    """The nodes of an array's columns."""
    keep: str | Iterable[str]
    """Columns that need not be nodes, which are carried to the answer."""
    by: str
    """The column that says which sequence a row belongs to."""


def make_request(question: str, options: Mapping[str, Any]) -> _core.Request:
    request = _core.Request(options.get("progress"))
    request.queries = [question] if question else []
    request.threads = len(os.sched_getaffinity(0))
    for name, value in options.items():
        if name not in Options.__annotations__ and name != "top":
            raise TypeError(f"there is no option '{name}'")
        if value is None or name in ("do", "likelihood", "progress", "columns", "keep", "by"):
            continue
        if name == "only" and not (value := names_in(value)):
            raise WrongCall("only names no nodes")
        if name in ("method", "engine"):
            choices = (_core.Method if name == "method" else _core.Engine).__members__
            if (value := choices.get(value.replace("-", "_"))) is None:
                raise WrongCall(f"{name} is one of {', '.join(choices).replace('_', '-')}")
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        try:
            setattr(request.neural if hasattr(request.neural, name) else request, name, value)
        except TypeError:
            raise WrongCall(f"{name} cannot be {value!r}") from None
    return request


def with_evidence(model: _core.Model, case: Case, options: Mapping[str, Any]) -> _core.Model:
    model = _core.Model(model)
    for node, state in findings_of(model, options.get("do") or {}):
        model.intervene(node, state)
    for node, state in findings_of(model, case or {}):
        model.observe(node, state)
    for name, weights in (options.get("likelihood") or {}).items():
        node = model.node(name)
        model.add_likelihood(node, [float(weight) for weight in in_order(name, model.states(node), weights)])
    return model


def as_frame(model: _core.Model, data: Frame, options: Mapping[str, Any]) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if not isinstance(data, np.ndarray):
        raise TypeError(f"expected a dict, a DataFrame or an array, not {type(data).__name__}")
    columns = options.get("columns")
    if columns is None and data.dtype.names is None:
        if data.ndim != 2 or data.shape[1] != model.size():
            raise WrongCall("an array needs a column for every node in order, or columns=[...] to name its own")
        columns = [model.name(node) for node in range(model.size())]
    return pd.DataFrame(data, columns=columns)


def _states_in(model: _core.Model, node: int, column: "pd.Series[Any]") -> NDArray[np.int32]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = column.cat.codes.to_numpy(), column.cat.categories
    else:
        codes, values = pd.factorize(column)
    # The code of a gap is -1, which is the last.
    states = np.full(len(values) + 1, UNOBSERVED, np.int32)
    for code, value in enumerate(values.to_numpy()):
        try:
            states[code] = state_of(model, node, value)
        except ModelError as error:
            if (rows := np.flatnonzero(codes == code)).size:
                raise ModelError(f"in row {column.index[rows[0]]}, {error}", error.diagnostics) from None
    return states[codes]


def starts_of(frame: pd.DataFrame, by: str | None) -> list[int]:
    """The first row of each sequence."""
    if by is None or frame.empty:
        return []
    codes, keys = pd.factorize(frame[by])
    if codes.min() < 0:
        raise ModelError(f"row {frame.index[int(codes.argmin())]} does not say which sequence it belongs to")
    if (back := np.flatnonzero(np.diff(codes) < 0)).size:
        raise ModelError(f"the rows of sequence '{keys[codes[back[0] + 1]]}' are not together; sort by that column")
    return [0, *(np.flatnonzero(np.diff(codes)) + 1).tolist()]


def kept_columns(options: Mapping[str, Any]) -> list[str]:
    return list(dict.fromkeys([*names_in(options.get("by")), *names_in(options.get("keep"))]))


def add_frame(
    request: _core.Request, model: _core.Model, frame: pd.DataFrame, options: Mapping[str, Any], first_row: int = 0
) -> None:
    kept = kept_columns(options)
    if missing := [name for name in kept if name not in frame.columns]:
        raise ModelError(f"there is no column '{missing[0]}'")
    nodes, columns = [], []
    for name, column in frame.items():
        try:
            node = model.node(str(name))
        except ModelError as error:
            if name in kept:
                continue
            raise ModelError(f"{error} (keep=[...] names the columns that are no nodes)", error.diagnostics) from None
        nodes.append(node)
        columns.append(_states_in(model, node, column))
    request.set_table(nodes, columns, len(frame), starts_of(frame, options.get("by")), first_row)
