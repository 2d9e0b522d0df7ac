"""Data with a case or a time step in each row, as the library's Request. The library reads a CSV file itself."""

import os
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qbn import _core, arguments
from qbn.errors import ModelError, WrongCall
from qbn.names import SEVERAL, UNOBSERVED, members_of, name_of, state_of

Frame = pd.DataFrame | NDArray[Any] | str | os.PathLike[str]

_GAPS_OF_READ_CSV = frozenset(
    ["None", "NA", "N/A", "n/a", "NULL", "null", "NaN", "nan", "-NaN", "-nan", "<NA>", "#NA", "#N/A", "#N/A N/A"]
    + ["1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"]
)


def frame_or_path(model: _core.Model, data: Any, options: Mapping[str, Any]) -> pd.DataFrame | str:
    is_path = isinstance(data, str | os.PathLike)
    if "columns" in options and not isinstance(data, np.ndarray):
        raise WrongCall("columns= is for an array")
    if "encoding" in options and not is_path:
        raise WrongCall("encoding= is for the path of a CSV file")
    if "by" in options and not model.is_dynamic():
        raise WrongCall("by= is for dynamic models, and this one has no time")
    if isinstance(data, pd.DataFrame):
        return data
    if is_path:
        return arguments.path("the data", data)
    if not isinstance(data, np.ndarray):
        raise arguments.refusal("the data", "a DataFrame, an array or the path of a CSV file", data)
    columns = arguments.listed(options["columns"]) if "columns" in options else None
    if data.dtype.names is None:
        columns = [model.name(node) for node in range(model.size())] if columns is None else columns
        if data.shape[1:] != (len(columns),) and not (data.ndim == 1 and len(columns) == 1):
            raise WrongCall("an array needs a column for every node in order, or columns=[...] to name its own")
    return pd.DataFrame(data, columns=columns)


def columns_named(names: object, columns: "pd.Index[Any]") -> list[Any]:
    """An item such as "a,b" is a list, unless a column has that very name."""
    found: list[Any] = []
    for item in arguments.listed(names):
        if not isinstance(item, Hashable):
            raise arguments.refusal("a column's name", "a string", item)
        is_list = isinstance(item, str) and item not in columns
        found += [part.strip() for part in str(item).split(",")] if is_list else [item]
    for name in found:
        if name not in columns:
            raise ModelError(f"there is no column '{name}'")
        if not isinstance(columns.get_loc(name), int):
            raise ModelError(f"there are two columns '{name}'")
    return list(dict.fromkeys(found))


def kept_columns(options: Mapping[str, Any], columns: "pd.Index[Any]") -> list[Any]:
    label = [options["predict"]] if "predict" in options and options["predict"] in columns else []
    return columns_named(
        [*arguments.listed(options.get("by")), *arguments.listed(options.get("keep")), *label], columns
    )


def starts_of(frame: pd.DataFrame, by: list[Any]) -> list[int]:
    """The first row of each sequence."""
    if not by or len(frame) == 0:
        return []
    codes = np.zeros(len(frame), np.int64)
    for position, name in enumerate(by):
        own, keys = pd.factorize(frame[name])
        if own.min() < 0:
            raise ModelError(f"row {frame.index[int(own.argmin())]} does not say which sequence it belongs to")
        codes = pd.factorize(codes * len(keys) + own)[0] if position else own
    if (back := np.flatnonzero(np.diff(codes) < 0)).size:
        key = ", ".join(str(frame[name].iloc[back[0] + 1]) for name in by)
        raise ModelError(f"the rows of sequence '{key}' are not together; sort by {', '.join(map(str, by))}")
    return [0, *(np.flatnonzero(np.diff(codes)) + 1).tolist()]


def states_like_gaps(model: _core.Model, node: int) -> list[str]:
    """Those that `pd.read_csv` turns into NaN."""
    return [state for state in model.states(node) if state in _GAPS_OF_READ_CSV]


class Gaps(NamedTuple):
    """What a column, or a part of one, shows of whether its gaps were once states."""

    has_gaps: bool
    has_state_like_a_gap: bool


def gaps_in(column: "pd.Series[Any]", states: list[str]) -> Gaps:
    return _gaps_among(*_factorized(column), states)


def _gaps_among(codes: NDArray[Any], values: NDArray[Any], states: list[str]) -> Gaps:
    return Gaps(bool(codes.min(initial=0) < 0), any(isinstance(value, str) and value in states for value in values))


def require_true_gaps(name: object, states: list[str], parts: Iterable[Gaps]) -> None:
    has_gaps, has_state = map(any, zip(*parts, strict=True))
    if has_gaps and not has_state:
        raise ModelError(
            f"the column {name} has gaps but never its state '{states[0]}', which pd.read_csv turns into NaN. "
            "Pass the file's path, or read it with keep_default_na=False. If the gaps are real, "
            f"make them empty strings: frame[{name!r}].astype(object).fillna('')"
        )


def _factorized(column: "pd.Series[Any]") -> tuple[NDArray[Any], NDArray[Any]]:
    """The code of a gap is -1."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.codes.to_numpy(), column.cat.categories.to_numpy()
    try:
        codes, values = pd.factorize(column)
    except (TypeError, NotImplementedError):
        cells = np.fromiter((frozenset(cell) if isinstance(cell, set) else cell for cell in column), object)
        for row, cell in zip(column.index, cells, strict=True):
            if not isinstance(cell, Hashable):
                raise arguments.refusal(f"in row {row}, {column.name}", "a state or a set of them", cell) from None
        return pd.factorize(cells)
    return codes, values.to_numpy()


def _states_in(
    model: _core.Model, node: int, column: "pd.Series[Any]", sets: list[list[int]], is_whole: bool
) -> NDArray[np.int32]:
    if column.dtype.kind in "iuf" and model.has_intervals(node):
        picked = model.intervals_of(node, np.ascontiguousarray(column.to_numpy(np.float64, na_value=np.nan)))
        # A number outside them all gets its message below.
        if picked.min(initial=0) >= UNOBSERVED:
            return picked.astype(np.int32)
    codes, values = _factorized(column)
    if is_whole and (doubtful := states_like_gaps(model, node)):
        require_true_gaps(column.name, doubtful, [_gaps_among(codes, values, doubtful)])
    # There is one more than the values, for the code -1.
    states = np.full(len(values) + 1, UNOBSERVED, np.int32)
    for code, value in enumerate(values):
        try:
            if (state := state_of(model, node, value)) == SEVERAL:
                sets.append(members_of(model, node, value))
                state = UNOBSERVED - len(sets)  # CaseTable::one_of
            states[code] = state
        except ModelError as error:
            if (rows := np.flatnonzero(codes == code)).size:
                raise ModelError(f"in row {column.index[rows[0]]}, {error}", error.diagnostics) from None
    return states.take(codes)


def node_columns(model: _core.Model, frame: pd.DataFrame, options: Mapping[str, Any]) -> dict[int, int]:
    """The node of each column that has one, by position."""
    kept = kept_columns(options, frame.columns)
    nodes = {}
    for position, name in enumerate(frame.columns):
        try:
            nodes[position] = model.node(str(name))
        except ModelError as error:
            if name not in kept and name != options.get("weight") and not model.passes_over(str(name)):
                hint = "(keep=[...] names the columns that are no nodes)"
                raise ModelError(f"{error} {hint}", error.diagnostics) from None
    return {position: node for position, node in nodes.items() if frame.columns[position] != options.get("predict")}


def _weights_in(frame: pd.DataFrame, name: object) -> NDArray[np.float64]:
    if name is None:
        return np.zeros(0)
    numbers = pd.to_numeric(frame[columns_named([name], frame.columns)[0]], errors="coerce")
    return np.ascontiguousarray(numbers.to_numpy(np.float64, na_value=np.nan))


def raw_columns(frame: pd.DataFrame) -> list[tuple[str, list[str], NDArray[np.int32]]]:
    """Each with its name, its different values, and the position of each cell among those."""
    columns = []
    for name, column in frame.items():
        codes, values = _factorized(column)
        columns.append((str(name), [name_of(value) for value in values], np.ascontiguousarray(codes, np.int32)))
    return columns


def add_data(
    request: _core.Request,
    model: _core.Model,
    data: pd.DataFrame | str,
    options: Mapping[str, Any],
    part_from: int | None = None,
) -> None:
    """`part_from` is the first row of a part of a larger frame, whose gaps have been checked as a whole."""
    if isinstance(data, str):
        if not data:
            raise arguments.refusal("the data", "a file's path", data)
        request.set("data", data)
        if encoding := arguments.text("encoding", options.get("encoding", "")):
            request.set("encoding", encoding)
        for option in ("keep", "by", "weight"):
            for name in arguments.names_in(options.get(option)):
                request.set(option, name)
        return
    nodes = node_columns(model, data, options)
    sets: list[list[int]] = []
    columns = [
        _states_in(model, nodes[position], column, sets, part_from is None)
        for position, (_, column) in enumerate(data.items())
        if position in nodes
    ]
    starts = starts_of(data, columns_named(options.get("by"), data.columns))
    request.set_table(
        list(nodes.values()), columns, len(data), starts, part_from or 0, sets, _weights_in(data, options.get("weight"))
    )
