"""Dask frames. Each task is a pure function of a partition, so Dask can redo those of a lost worker.

Dask's optimiser merges and renumbers partitions to suit whatever is computed in the end. So the partitions are first
fixed as delayed values, and the checks, the numbering of the rows and the answers all see the same ones.
"""

import functools
import itertools
import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qbn import _core, data
from qbn.errors import ModelError, WrongCall
from qbn.network import Network
from qbn.requests import make_request

Score = Callable[[pd.DataFrame, Mapping[str, Any], int], Any]


def is_dask(value: object) -> bool:
    module = sys.modules.get("dask.dataframe")
    return module is not None and isinstance(value, module.DataFrame)


def _fixed(frame: Any, persists: bool = False) -> list[Any]:
    import dask

    # Tuning is what merges small files.
    with dask.config.set({"optimization.tune.active": False}):
        return list((frame.persist() if persists else frame).to_delayed())


class Survey(NamedTuple):
    """What must be known of each partition before any is answered."""

    rows: int
    sequences: list[tuple[Any, ...]]
    gaps: dict[Any, data.Gaps]


def _survey(part: pd.DataFrame, by: list[Any], doubtful: Mapping[Any, list[str]]) -> Survey:
    sequences = list(part[by].iloc[data.starts_of(part, by)].itertuples(index=False, name=None))
    return Survey(len(part), sequences, {name: data.gaps_in(part[name], states) for name, states in doubtful.items()})


def _check_whole(
    model: Network, meta: pd.DataFrame, parts: list[Any], options: Mapping[str, Any], counts_rows: bool
) -> list[int]:
    """Makes the checks that no partition can make alone. If it `counts_rows`, gives the first row of each."""
    from dask.base import compute
    from dask.delayed import delayed

    by = data.columns_named(options.get("by"), meta.columns)
    if model.is_dynamic and not by:
        raise WrongCall("a dynamic model needs by=, with whole sequences in each partition")
    nodes = data.node_columns(model._native, meta, options)
    doubtful = {
        meta.columns[position]: states
        for position, node in nodes.items()
        if (states := data.states_like_gaps(model._native, node))
    }
    if not (by or doubtful or counts_rows):
        return [0] * len(parts)
    surveys = compute(*map(delayed(functools.partial(_survey, by=by, doubtful=doubtful)), parts))
    for name, states in doubtful.items():
        data.require_true_gaps(name, states, [survey.gaps[name] for survey in surveys])
    homes: dict[tuple[Any, ...], int] = {}
    for number, survey in enumerate(surveys):
        for key in survey.sequences:
            if homes.setdefault(key, number) != number:
                raise ModelError(
                    f"the sequence '{', '.join(map(str, key))}' lies in two partitions, {homes[key]} and {number}; "
                    "each must be whole in one"
                )
    return [0, *itertools.accumulate(survey.rows for survey in surveys[:-1])]


def _for_workers(options: Mapping[str, Any]) -> dict[str, Any]:
    return {"threads": 1, **{name: value for name, value in options.items() if name != "progress"}}


def _score(part: pd.DataFrame, task: tuple[Score, Mapping[str, Any]], first_row: int) -> Any:
    score, options = task
    return score(part, options, first_row)


def score_partitions(model: Network, frame: Any, question: str, score: Score, options: Mapping[str, Any]) -> Any:
    """Random numbers go by a row's place in the whole frame, so that no two partitions draw the same."""
    import dask
    import dask.dataframe as dd
    from dask.delayed import delayed

    name = question.partition("(")[0].strip()
    if model.is_dynamic and (name not in ("filter", "smooth", "viterbi", "evidence") or "steps" in options):
        raise WrongCall("on Dask, a dynamic model answers filter, smooth, viterbi and evidence, with no further steps")
    if "progress" in options:
        raise WrongCall("progress= is not for a question on Dask, which is answered later; use Dask's own")
    options, parts = _for_workers(options), _fixed(frame)
    meta = score(frame._meta, options, 0)
    is_random = name == "samples" or options.get("method", "exact") != "exact"
    firsts = _check_whole(model, frame._meta, parts, options, is_random)
    task = delayed((score, options), traverse=False)
    scored = [delayed(_score)(part, task, first) for part, first in zip(parts, firsts, strict=True)]
    keeps_index = not model.is_dynamic and frame.known_divisions and frame.npartitions == len(parts)
    # Dask would otherwise make strings of the objects in an answer, such as counts.
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(scored, meta, frame.divisions if keeps_index else None, verify_meta=False)


def _count(part: pd.DataFrame, task: tuple[Network, Mapping[str, Any]], parameters: Any) -> Any:
    model, options = task
    request = make_request(None, options)
    data.add_data(request, model._native, part, options, 0)
    return _core.expected_counts(model._native, parameters, request)


def count_sum(
    model: Network, frame: Any, options: Mapping[str, Any]
) -> Callable[[NDArray[np.float64]], NDArray[np.float64]]:
    from dask.base import compute
    from dask.delayed import delayed

    data.frame_or_path(model._native, frame._meta, options)
    options, parts = _for_workers(options), _fixed(frame, persists=True)
    _check_whole(model, frame._meta, parts, options, False)
    task = delayed((model, options), traverse=False)

    def total(parameters: NDArray[np.float64]) -> NDArray[np.float64]:
        numbers = delayed(parameters)
        return np.asarray(np.sum(compute(*(delayed(_count)(part, task, numbers) for part in parts)), axis=0))

    return total
