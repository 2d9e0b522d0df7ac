"""The library's Answer, as dictionaries and frames."""

import contextlib
import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from qbn import _core
from qbn.errors import ImpossibleEvidence, warn
from qbn.requests import kept_columns, starts_of


def pass_on_notes(answer: _core.Answer) -> None:
    warn(answer.columns.remark)
    if answer.columns.question != "conflict":
        warn("".join(map(str, answer.notes)))


def by_state(nodes: Sequence[tuple[str, Sequence[str]]], values: Sequence[float]) -> dict[str, dict[str, float]]:
    numbers = iter(values)
    return {name: {state: next(numbers) for state in states} for name, states in nodes}


def nodes_of(answer: _core.Answer) -> list[tuple[str, list[str]]]:
    return [(node.name, node.states) for node in answer.columns.nodes]


def marginals_of(answer: _core.Answer) -> dict[str, dict[str, float]]:
    return by_state(nodes_of(answer), answer.values.tolist())


def numbers_of(answer: _core.Answer) -> dict[str, float]:
    return dict(zip(answer.columns.numbers, answer.numbers.tolist(), strict=True))


def assignments_of(answer: _core.Answer) -> Iterator[dict[str, str]]:
    nodes = nodes_of(answer)
    for line in answer.states.reshape(answer.lines, len(nodes)).tolist():
        yield {name: states[state] for (name, states), state in zip(nodes, line, strict=True)}


def streamed(stream: _core.AnswerStream) -> Iterator[dict[str, str]]:
    with contextlib.suppress(ImpossibleEvidence):
        while (piece := stream.next()) is not None:
            yield from assignments_of(piece)


def _unused(name: str, taken: "pd.Index[Any]") -> str:
    """A node may be called `probability`."""
    return _unused(name + "_", taken) if taken.nlevels == 1 and name in taken else name


def _join(body: pd.DataFrame, more: pd.DataFrame, first: bool = False) -> pd.DataFrame:
    if more.columns.empty or body.columns.empty:
        return body if more.columns.empty else more
    if body.columns.nlevels > more.columns.nlevels:
        more = more.set_axis(pd.MultiIndex.from_product([more.columns, [""]], names=body.columns.names), axis=1)
    return pd.concat([more, body] if first else [body, more], axis=1)


def frame_of(answer: _core.Answer, figures: bool = True) -> pd.DataFrame:
    """A row for each line. Without `figures`, a table of marginals has nothing else."""
    columns, lines, nodes = answer.columns, answer.lines, nodes_of(answer)
    body = pd.DataFrame(index=pd.RangeIndex(lines))
    if columns.values:
        pairs = [(name, state) for name, states in nodes for state in states]
        heading = pd.MultiIndex.from_tuples(pairs, names=["node", "state"])
        values = answer.values.reshape(lines, columns.values)
        body = pd.DataFrame(values == 1 if columns.question == "possible" else values, columns=heading, copy=False)
        if not figures:
            return body
        if columns.errors:
            heading = pd.MultiIndex.from_tuples([(name, f"se({state})") for name, state in pairs], names=heading.names)
            body = _join(body, pd.DataFrame(answer.errors.reshape(lines, columns.errors), columns=heading))
    elif columns.states:
        codes = answer.states.reshape(lines, columns.states)
        type_of = functools.cache(pd.CategoricalDtype)
        body = pd.DataFrame(
            {
                name: pd.Categorical.from_codes(codes[:, i], dtype=type_of(tuple(states)))
                for i, (name, states) in enumerate(nodes)
            },
            copy=False,
        )
    more = pd.DataFrame(answer.numbers.reshape(lines, len(columns.numbers)), columns=columns.numbers)
    texts = answer.texts
    for i, name in enumerate(columns.texts):
        own = texts[i :: len(columns.texts)]
        more.insert(i, name, pd.Series([integer_of(text) for text in own] if name == "count" else own, dtype=object))
    if columns.list:
        more[columns.list] = pd.Series(answer.lists, dtype=object)
    return _join(body, more.rename(columns=lambda name: _unused(name, body.columns)))


def integer_of(digits: str) -> int:
    """`int` refuses more than a few thousand digits at once."""
    half = len(digits) // 2
    if half < 300:
        return int(digits)
    scale: int = 10**half
    return integer_of(digits[:-half]) * scale + integer_of(digits[-half:])


def _lines_by_step(answer: _core.Answer, lengths: Sequence[int]) -> list[int]:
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


def aligned(answer: _core.Answer, data: pd.DataFrame, options: Mapping[str, Any], figures: bool) -> pd.DataFrame:
    """With the index of the data, and its kept columns. Steps past the data are numbered instead."""
    frame, labels = frame_of(answer, figures), answer.columns.labels
    kept = data[kept_columns(options)]
    by, more = options.get("by"), options.get("steps") or 0
    starts = starts_of(data, by)
    if labels == ["row"]:
        rows = answer.labels.astype(np.intp)
        kept = kept if len(rows) == len(data) and np.all(np.diff(rows) == 1) else kept.iloc[rows - rows[0]]
    elif labels == ["step"]:
        lengths = np.diff([*(starts or [0]), len(data)]) + more
        if answer.lines < lengths.sum():
            frame = frame.iloc[_lines_by_step(answer, lengths.tolist())].reset_index(drop=True)
        if more:
            steps = pd.Index(np.concatenate([np.arange(length) + 1 for length in lengths]), name="step")
            keys = [data[by].iloc[starts].repeat(lengths)] if by else []
            return frame.set_axis(pd.MultiIndex.from_arrays([*keys, steps]) if by else steps)
    elif by and not labels:
        return frame.set_axis(pd.Index(data[by].iloc[starts]))
    else:
        return labelled(answer, frame)
    clashes = [name for name in answer.columns.numbers + answer.columns.texts if name in kept.columns]
    frame = frame.rename(columns={name: _unused(name, kept.columns) for name in clashes}) if clashes else frame
    return _join(frame, kept.reset_index(drop=True), first=True).set_axis(kept.index)


def labelled(answer: _core.Answer, frame: pd.DataFrame) -> pd.DataFrame:
    names = answer.columns.labels
    levels = list(answer.labels.astype(np.int64).reshape(answer.lines, len(names)).T)
    if len(names) < 2:
        return frame.set_axis(pd.Index(levels[0], name=names[0])) if names else frame
    return frame.set_axis(pd.MultiIndex.from_arrays(levels, names=names))
