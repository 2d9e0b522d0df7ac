"""Keyword arguments, as the library's Request."""

import difflib
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from qbn import _core, arguments
from qbn.errors import WrongCall


class Options(TypedDict, total=False):
    """Those of the command line, and how to read a frame."""

    only: str | Iterable[str]
    observe: Mapping[str, object] | str | Iterable[str]
    """Evidence that holds for every row. A string is any condition."""
    do: Mapping[str, object]
    likelihood: Mapping[str, Iterable[float] | Mapping[Any, float]]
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
    encoding: str
    """Of a CSV file."""
    keep: str | Iterable[str]
    """Columns that need not be nodes, which are carried to the answer."""
    by: str | Iterable[str]
    """The columns that say which sequence a row belongs to."""


MEANS = ("seed", "memory", "engine", "threads", "progress")
EVIDENCE = ("observe", "do", "likelihood")
READING = ("columns", "encoding", "keep", "by")
SAMPLING = ("method", "samples", "cycles", "beta", "gamma", "epsilon", "random_order")


def _choice(choices: Any) -> Callable[[str, object], object]:
    def chosen(name: str, value: object) -> object:
        if (found := choices.__members__.get(str(value).replace("-", "_"))) is None:
            raise arguments.refusal(name, f"one of {', '.join(choices.__members__).replace('_', '-')}", value)
        return found

    return chosen


def _count(name: str, value: object) -> int:
    return arguments.whole(name, value, 2**64 - 1)


def _nodes(name: str, value: object) -> list[str]:
    if not (names := arguments.names_in(value)):
        raise WrongCall(f"{name} names no nodes")
    return names


_FIELDS: dict[str, Callable[[str, Any], object]] = {
    "only": _nodes,
    "method": _choice(_core.Method),
    "engine": _choice(_core.Engine),
    "until": arguments.text,
    "random_order": arguments.flag,
    **dict.fromkeys(("samples", "cycles", "seed", "steps", "limit", "trials", "top"), _count),
    **dict.fromkeys(("chains", "threads"), arguments.whole),
    **dict.fromkeys(("beta", "gamma", "epsilon", "memory"), arguments.number),
}
_KNOWN = {*Options.__annotations__, "top"}


def given_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Less those that are None, and with lists for iterators, which could be read only once."""
    if not options:
        return {}
    for name in options.keys() - _KNOWN:
        near = "".join(f"; did you mean '{each}'?" for each in difflib.get_close_matches(name, _KNOWN, 1))
        raise WrongCall(f"there is no option '{name}'{near}")
    given = {name: value for name, value in options.items() if value is not None}
    return {name: list(value) if hasattr(value, "__next__") else value for name, value in given.items()}


def options_for(call: str, options: Mapping[str, Any], allowed: Collection[str]) -> dict[str, Any]:
    """For a call that is no question. The library itself refuses what does not apply to a question."""
    given = given_options(options)
    if other := given.keys() - allowed:
        raise WrongCall(f"{min(other)}= is not for {call}")
    return given


def make_request(question: str | None, options: Mapping[str, Any]) -> _core.Request:
    """From `given_options`. The evidence and the data are left for others to add."""
    progress = options.get("progress")
    if progress is not None and not callable(progress):
        raise arguments.refusal("progress", "a function of the share that is done", progress)
    request = _core.Request(progress)
    request.queries = [] if question is None else [question]
    request.threads = len(os.sched_getaffinity(0))
    if fields := [name for name in options if name in _FIELDS]:
        # The library can then refuse one that does not apply, even at its default.
        request.given = [name.replace("random_order", "order") for name in fields]
    for name in fields:
        setattr(request.neural if hasattr(request.neural, name) else request, name, _FIELDS[name](name, options[name]))
    return request
