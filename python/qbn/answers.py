"""The library's Answer, as dictionaries and frames."""

import contextlib
from collections.abc import Container, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from qbn import _core
from qbn.errors import ImpossibleEvidence, warn
from qbn.values import Known, column_of, values_named, values_of


def pass_on_notes(answer: _core.Answer) -> None:
    warn(answer.columns.remark)
    if answer.columns.question != "conflict":
        warn("".join(map(str, answer.notes)))


def warn_of_doubt(answer: _core.Answer) -> None:
    """For calls that give bare numbers, without the figures that say what those are worth."""
    columns = answer.columns
    if "exact" in columns.numbers:
        figures = answer.numbers.reshape(answer.lines, len(columns.numbers))
        if len(unproved := figures[figures[:, -1] == 0]):
            lower, upper = unproved[0, 1:3]
            rows = f" in {len(unproved)} of {answer.lines} rows, the first" if answer.lines > 1 else ","
            warn(f"this is an estimate{rows} with a log evidence from {lower:.6g} to {upper:.6g}; ask() has the bounds")
    if columns.errors and len(limits := answer.errors[(answer.values == 0) & (answer.errors > 0)]):
        warn(f"a state that was never drawn shows as 0, but may have up to {limits.max():.2g}; ask() has the errors")


def by_state(nodes: Sequence[tuple[str, Sequence[str]]], values: Sequence[float]) -> dict[str, dict[str, float]]:
    numbers = iter(values)
    return {name: {state: next(numbers) for state in states} for name, states in nodes}


def nodes_of(answer: _core.Answer) -> list[tuple[str, list[str]]]:
    return [(node.name, node.states) for node in answer.columns.nodes]


def marginals_of(answer: _core.Answer) -> dict[str, dict[str, float]]:
    return by_state(nodes_of(answer), answer.values.tolist())


def numbers_of(answer: _core.Answer) -> dict[str, float]:
    return dict(zip(answer.columns.numbers, answer.numbers.tolist(), strict=True))


def assignments_of(answer: _core.Answer, known: Known) -> Iterator[dict[str, Any]]:
    nodes = states_of(answer, known)
    text_nodes, texts = answer.columns.texts, iter(answer.texts)
    for line in answer.states.reshape(answer.lines, len(nodes)).tolist():
        assignment = {name: values[state] for (name, values), state in zip(nodes, line, strict=True)}
        for name in text_nodes:
            assignment[name] = next(texts)
        yield assignment


def states_of(answer: _core.Answer, known: Known) -> list[tuple[str, Sequence[Any]]]:
    return [(node.name, values_of(node, known)) for node in answer.columns.nodes]


def flagged(states: Sequence[tuple[str, Sequence[Any]]], flags: Sequence[float]) -> dict[str, list[Any]]:
    each_flag = iter(flags)
    return {name: [state for state in own if next(each_flag)] for name, own in states}


def action_of(answer: _core.Answer) -> Any:
    """That of `plan`, with the type that `Controller.act` gives it."""
    names = answer.columns.nodes[0].states
    return values_named(names)[names.index(answer.texts[0])]


def streamed(stream: _core.AnswerStream, known: Known) -> Iterator[dict[str, Any]]:
    with contextlib.suppress(ImpossibleEvidence):
        while (piece := stream.next()) is not None:
            yield from assignments_of(piece, known)


def unused(name: str, taken: Container[object]) -> str:
    """A node may be called `probability`."""
    return unused(name + "_", taken) if name in taken else name


def joined(body: pd.DataFrame, more: pd.DataFrame, first: bool = False) -> pd.DataFrame:
    if more.columns.empty or body.columns.empty:
        return body if more.columns.empty else more
    if body.columns.nlevels > more.columns.nlevels:
        more = more.set_axis(pd.MultiIndex.from_product([more.columns, [""]], names=body.columns.names), axis=1)
    return pd.concat([more, body] if first else [body, more], axis=1)


def frame_of(answer: _core.Answer, known: Known, figures: bool = True) -> pd.DataFrame:
    """A row for each line. Without `figures`, a table of marginals has nothing else."""
    columns, lines = answer.columns, answer.lines
    body = pd.DataFrame(index=pd.RangeIndex(lines))
    if columns.values:
        pairs = [(name, state) for name, states in nodes_of(answer) for state in states]
        heading = pd.MultiIndex.from_tuples(pairs, names=["node", "state"])
        values = answer.values.reshape(lines, columns.values)
        body = pd.DataFrame(values == 1 if columns.question == "possible" else values, columns=heading, copy=False)
        if not figures:
            return body
        if columns.errors:
            heading = pd.MultiIndex.from_tuples([(name, f"se({state})") for name, state in pairs], names=heading.names)
            body = joined(body, pd.DataFrame(answer.errors.reshape(lines, columns.errors), columns=heading))
    elif columns.states:
        codes = answer.states.reshape(lines, columns.states)
        has_gaps = bool(answer.impossible.any())
        typed = {n.name: column_of(values_of(n, known), codes[:, i], has_gaps) for i, n in enumerate(columns.nodes)}
        body = pd.DataFrame(typed, copy=False)
    more = pd.DataFrame(answer.numbers.reshape(lines, len(columns.numbers)), columns=columns.numbers)
    if "exact" in more:
        more["exact"] = more["exact"] != 0
    texts = answer.texts
    for i, name in enumerate(columns.texts):
        own = texts[i :: len(columns.texts)]
        more.insert(i, name, pd.Series([integer_of(text) for text in own] if name == "count" else own, dtype=object))
    if columns.list:
        more[columns.list] = pd.Series(answer.lists, dtype=object)
    taken = set(body.columns.get_level_values(0))
    return joined(body, more.rename(columns=lambda name: unused(name, taken)))


def integer_of(digits: str) -> int:
    """`int` refuses more than a few thousand digits at once."""
    half = len(digits) // 2
    if half < 300:
        return int(digits)
    scale: int = 10**half
    return integer_of(digits[:-half]) * scale + integer_of(digits[-half:])


def labelled(answer: _core.Answer, frame: pd.DataFrame) -> pd.DataFrame:
    names = answer.columns.labels
    levels = list(answer.labels.astype(np.int64).reshape(answer.lines, len(names)).T)
    if len(names) < 2:
        return frame.set_axis(pd.Index(levels[0], name=names[0])) if names else frame
    return frame.set_axis(pd.MultiIndex.from_arrays(levels, names=names))
