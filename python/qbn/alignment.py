"""An answer's lines, set beside the rows of the data that they are about."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qbn import _core, arguments
from qbn.answers import joined, labelled, unused
from qbn.data import add_data, columns_named, kept_columns, starts_of
from qbn.errors import WrongCall
from qbn.requests import make_request
from qbn.values import column_of_texts

Rows = NDArray[np.intp]


def _kept_in(answer: _core.Answer) -> pd.DataFrame:
    """For each line of an answer about a file's rows."""
    names, cells = answer.columns.kept, answer.kept
    columns = {name: column_of_texts(cells[i :: len(names)]) for i, name in enumerate(names)}
    return pd.DataFrame(columns, index=pd.RangeIndex(answer.lines))


def _kept_in_file(model: _core.Model, path: str, options: Mapping[str, Any]) -> pd.DataFrame:
    """An answer about sequences need not have a line for each row. One from the same nodes with no links does."""
    unlinked = _core.Model()
    for node in range(model.size()):
        states = model.states(node)
        unlinked.add_node(model.name(node), states, [], np.full(len(states), 1 / len(states)))
    request = make_request("evidence", {})
    keep = [*arguments.listed(options.get("by")), *arguments.listed(options.get("keep"))]
    add_data(request, unlinked, path, {**options, "by": None, "keep": list(dict.fromkeys(keep))})
    kept = _kept_in(_core.ask(unlinked, request)[0])
    # The library matches a file's header in any letter case, and with padding.
    asked = [part.strip() for name in map(str, keep) for part in (name, *name.split(","))]
    spelling = {name.casefold(): name for name in asked}
    return kept.rename(columns=lambda name: name if name in asked else spelling.get(name.strip().casefold(), name))


def _beside(frame: pd.DataFrame, kept: pd.DataFrame, answer: _core.Answer) -> pd.DataFrame:
    """Where names clash, a figure gives way to a kept column, and that to a node."""
    if kept.columns.empty:
        return frame
    nodes = {node.name for node in answer.columns.nodes}
    taken = {*nodes, *kept.columns}
    kept = kept.rename(columns=lambda name: unused(name, taken) if name in nodes else name)
    figures = {name for name in frame.columns.get_level_values(0) if name in kept.columns}
    frame = frame.rename(columns={name: unused(name, taken) for name in figures}, level=0) if figures else frame
    return joined(frame, kept.reset_index(drop=True), first=True)


def _at(kept: pd.DataFrame, rows: Rows) -> pd.DataFrame:
    """Row -1 is a step past the data, which has gaps."""
    if (rows >= 0).all():
        return kept.iloc[rows]
    # With a gap, pandas would make floats of integers and objects of bools.
    exact = {name: pd.array(column.to_numpy()).dtype for name, column in kept.items() if column.dtype.kind in "biu"}
    plain = {name: dtype for name, dtype in exact.items() if isinstance(kept[name].dtype, np.dtype)}
    return kept.astype(plain).reset_index(drop=True).reindex(rows)


def _keys_at(kept: pd.DataFrame, by: list[Any], rows: Rows, *more: "pd.Index[Any]") -> "pd.Index[Any]":
    levels = [*(pd.Index(kept[name].iloc[rows]) for name in by), *more]
    return levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)


def _lines_by_step(answer: _core.Answer, lengths: list[int]) -> list[int]:
    """A sequence's lines stop at an impossible one, which stands for the steps that have none."""
    impossible = answer.impossible
    lines: list[int] = []
    first = 0
    for length in lengths:
        faults = np.flatnonzero(impossible[first : first + length])
        count = int(faults[0]) + 1 if faults.size else length
        lines += [*range(first, first + count), *[first + count - 1] * (length - count)]
        first += count
    return lines


def _by_rows(
    answer: _core.Answer, frame: pd.DataFrame, data: pd.DataFrame | str, options: Mapping[str, Any], carries: bool
) -> pd.DataFrame:
    rows = answer.labels.astype(np.intp)
    is_one_each = bool(np.all(np.diff(rows) == 1))
    if isinstance(data, str):
        kept = _kept_in(answer)
        kept = kept if is_one_each else kept.set_axis(pd.Index(rows - 1))
    else:
        kept = data[kept_columns(options, data.columns)]
        kept = kept if is_one_each and len(rows) == len(data) else kept.iloc[rows - rows[:1]]
    return (_beside(frame, kept, answer) if carries else frame).set_axis(kept.index)


def _by_sequences(
    answer: _core.Answer, frame: pd.DataFrame, kept: pd.DataFrame, options: Mapping[str, Any], carries: bool
) -> pd.DataFrame:
    labels, forecast = answer.columns.labels, int(options.get("steps", 0))
    by = columns_named(options.get("by"), kept.columns)
    starts = np.array(starts_of(kept, by) if by else [0], np.intp)
    lengths = np.diff(starts, append=len(kept))
    if forecast and not len(starts):
        # The library has forecast from no rows, but there is no sequence to go on with.
        return frame.iloc[:0]
    others = kept.drop(columns=by) if carries else kept.iloc[:, :0]

    if not labels:  # The evidence of each sequence, which goes with its last row.
        frame = _beside(frame, _at(others, (starts + lengths - 1)[: len(frame)]), answer)
        return frame.set_axis(_keys_at(kept, by, starts)) if by else frame

    if labels == ["step"]:
        if answer.lines < len(kept) + forecast * len(starts):
            frame = frame.iloc[_lines_by_step(answer, (lengths + forecast).tolist())].reset_index(drop=True)
        if not forecast:
            return _beside(frame, kept, answer).set_axis(kept.index)
        sequences = np.repeat(np.arange(len(starts)), lengths + forecast)
        steps = np.arange(len(frame)) - (starts + forecast * np.arange(len(starts)))[sequences] + 1
    else:  # Samples. An impossible sequence has a single line.
        samples, steps = answer.labels.astype(np.intp).reshape(answer.lines, 2).T
        sequences = np.cumsum(((samples == 1) & (steps == 1)) | (answer.impossible != 0)) - 1

    carried = _at(others, np.where(steps <= lengths[sequences], starts[sequences] + steps - 1, -1))
    if labels == ["step"]:
        index = _keys_at(kept, by, starts[sequences], pd.Index(steps, name="step"))
        return _beside(frame, carried, answer).set_axis(index)
    keys = kept[by].iloc[starts[sequences]].reset_index(drop=True) if by else carried.iloc[:, :0].reset_index(drop=True)
    return labelled(answer, _beside(frame, joined(keys, carried.reset_index(drop=True)), answer))


def aligned(
    model: _core.Model,
    answer: _core.Answer,
    frame: pd.DataFrame,
    data: pd.DataFrame | str,
    options: Mapping[str, Any],
    carries: bool = True,
) -> pd.DataFrame:
    """`frame` has the answer's lines. They get the data's index and, if it `carries` them, its kept columns."""
    labels, question = answer.columns.labels, answer.columns.question
    if labels == ["row"]:
        return _by_rows(answer, frame, data, options, carries)
    if "step" in labels or question == "evidence":
        rows = _kept_in_file(model, data, options) if isinstance(data, str) else data
        return _by_sequences(answer, frame, rows[kept_columns(options, rows.columns)], options, carries)
    if "keep" in options and carries:
        raise WrongCall(f"keep= is not for {question} on a dynamic model, whose answer has no line for each row")
    return labelled(answer, frame)
