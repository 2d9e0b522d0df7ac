"""Dask frames. Each task is a pure function of a partition, so Dask can redo those of a lost worker."""

import itertools
import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from qbn import _core
from qbn.errors import ModelError, WrongCall
from qbn.network import Network
from qbn.requests import add_frame, make_request, with_evidence

Score = Callable[[pd.DataFrame, Mapping[str, Any], int], pd.DataFrame]


def is_dask(data: object) -> bool:
    module = sys.modules.get("dask.dataframe")
    return module is not None and isinstance(data, module.DataFrame)


def _for_workers(model: Network, frame: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    from dask.base import compute
    from dask.delayed import delayed

    if model.is_dynamic:
        if not (by := options.get("by")):
            raise WrongCall("a dynamic model needs by=, with whole sequences in each partition")
        parts = compute(*(delayed(set)(part) for part in frame[by].to_delayed()))
        if sum(map(len, parts)) != len(set().union(*parts)):
            raise ModelError("a sequence lies in two partitions; each must be whole in one")
    return {"threads": 1, **options, "progress": None}


def _score(part: pd.DataFrame, score: Score, options: Any, firsts: list[int], partition_info: Any = None) -> Any:
    return score(part, options, firsts[partition_info["number"]] if firsts else 0)


def score_partitions(model: Network, frame: Any, question: str, score: Score, options: Mapping[str, Any]) -> Any:
    """Random numbers go by a row's place in the whole frame, so that the partitions change no answer."""
    if model.is_dynamic and (question not in ("filter", "smooth", "viterbi", "evidence") or options.get("steps")):
        raise WrongCall("on Dask, a dynamic model answers filter, smooth, viterbi and evidence, with no further steps")
    options = _for_workers(model, frame, options)
    is_random = question == "samples" or options.get("method") not in (None, "exact")
    firsts = [0, *itertools.accumulate(map(int, frame.map_partitions(len).compute()))] if is_random else []
    meta = score(frame._meta, options, 0)
    return frame.map_partitions(_score, score, options, firsts, meta=meta, clear_divisions=model.is_dynamic)


def _count(part: pd.DataFrame, model: Network, parameters: NDArray[np.float64], fitting: Any, options: Any) -> Any:
    request = make_request("", options)
    add_frame(request, model._native, part, options)
    native = with_evidence(model._native, None, options)
    return _core.expected_counts(native, parameters, request, _core.FitOptions(*fitting))


def count_sum(
    model: Network, frame: Any, fitting: tuple[Any, ...], options: Mapping[str, Any]
) -> Callable[[NDArray[np.float64]], NDArray[np.float64]]:
    from dask.base import compute
    from dask.delayed import delayed

    options = _for_workers(model, frame, options)
    parts = frame.persist().to_delayed()
    shared = delayed(model, traverse=False)

    def total(parameters: NDArray[np.float64]) -> NDArray[np.float64]:
        numbers = delayed(parameters)
        counts = compute(*(delayed(_count)(part, shared, numbers, fitting, options) for part in parts))
        return np.asarray(np.sum(counts, axis=0))

    return total
