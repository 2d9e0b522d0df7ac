"""Keyword arguments, as the library's Request."""

import difflib
import math
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from qbn import _core, arguments
from qbn.errors import WrongCall


class Options(TypedDict, total=False):
    """For type checkers. The library's table says which options there are, and what each takes."""

    only: str | Iterable[str]
    predict: str
    """The one node to answer about. Its column is no evidence, and is carried to the answer."""
    observe: Mapping[str, object] | str | Iterable[str]
    """Evidence that holds for every row. A string is any condition."""
    do: Mapping[str, object]
    likelihood: Mapping[str, Iterable[float] | Mapping[Any, float]]
    method: Literal["exact", "ancestral", "weighted", "gibbs", "neural", "neural-weighted", "policy", "neural-local"]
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
    time: float
    """Seconds for each case. The answer may then be an estimate."""
    policy: str | os.PathLike[str]
    """A file from `save_policy`, to act by in place of planning."""
    save_policy: str | os.PathLike[str]
    memory: float
    engine: Literal["auto", "interpreter", "jit"]
    threads: int
    progress: Callable[[float], object]
    columns: Sequence[str]
    """The nodes of an array's columns."""
    encoding: str
    """Of a CSV file."""
    keep: str | Iterable[str]
    """Columns that need not be nodes, which are carried to the answer."""
    by: str | Iterable[str]
    """The columns that say which sequence a row belongs to."""


READING = ("columns", "encoding", "keep", "by")
_BY_CALL = _core.options_by_call()


def _keywords(options: Iterable[_core.Option]) -> set[str]:
    """The question and the data are arguments of their own."""
    names = {"random_order" if option.name == "order" else option.name.replace("-", "_") for option in options}
    return names - {"query", "data"} | {"progress"} | ({"columns"} if "data" in names else set())


_KEYWORDS = {call: _keywords(options) for call, options in _BY_CALL.items()}
_KNOWN = _KEYWORDS["run"]
# Evidence and the ways of reading data take Python's own values, and have modules of their own.
_PLAIN = {
    option.name.replace("-", "_"): option
    for option in (*_BY_CALL["run"], *_BY_CALL["fit"], *_BY_CALL["learn"])
    if option.name not in (*READING, "weight", "observe", "do", "likelihood")
}


def _texts(option: _core.Option, name: str, value: object) -> list[str]:
    """The value as the command line would give it, with a text for each time that the option is given."""
    kind = option.kind
    if kind is _core.Kind.WHOLE:
        most = 2**63 - 1 if math.isinf(option.most) else min(int(option.most), 2**64 - 1)
        return [str(arguments.whole(name, value, most, int(option.least)))]
    if kind is _core.Kind.LIST:
        if not (names := arguments.names_in(value)):
            raise WrongCall(f"{name} names no nodes")
        return names
    if kind is _core.Kind.CHOICE:
        if (choice := str(value).replace("_", "-")) not in option.choices:
            raise arguments.refusal(name, f"one of {', '.join(option.choices)}", value)
        return [choice]
    if kind is _core.Kind.SWITCH:
        return [""] if arguments.flag(name, value) else []
    if kind is _core.Kind.TEXT:
        return [arguments.text(name, os.fspath(value) if isinstance(value, os.PathLike) else value)]
    if not option.least <= (number := arguments.number(name, value)) <= option.most:
        wanted = "above 0" if kind is _core.Kind.SIZE else f"a number from {option.least:g} to {option.most:g}"
        raise arguments.refusal(name, wanted, value)
    return [repr(min(number, sys.float_info.max))]


def given_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Less those that are None, and with lists for iterators, which could be read only once."""
    if not options:
        return {}
    for name in options.keys() - _KNOWN:
        near = "".join(f"; did you mean '{each}'?" for each in difflib.get_close_matches(name, _KNOWN, 1))
        raise WrongCall(f"there is no option '{name}'{near}")
    given = {name: value for name, value in options.items() if value is not None}
    return {name: list(value) if hasattr(value, "__next__") else value for name, value in given.items()}


def options_for(call: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Refuses at once what the library's table does not give to this command or question."""
    given = given_options(options)
    if other := given.keys() - _KEYWORDS[call]:
        raise WrongCall(f"{min(other)}= is not for {call}")
    return given


def make_request(question: str | None, options: Mapping[str, Any]) -> _core.Request:
    """From `given_options`. The evidence and the data are left for others to add."""
    progress = options.get("progress")
    if progress is not None and not callable(progress):
        raise arguments.refusal("progress", "a function of the share that is done", progress)
    request = _core.Request(progress)
    if question is not None:
        request.set("query", question)
    for name, value in options.items():
        if name == "random_order":
            request.set("order", "random" if arguments.flag(name, value) else "downstream")
        elif option := _PLAIN.get(name):
            for text in _texts(option, name, value):
                request.set(option.name, text)
    return request
