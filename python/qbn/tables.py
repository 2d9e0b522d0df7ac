"""A whole model from a raw table."""

import os
from collections.abc import Iterable
from typing import Any, Unpack

import pandas as pd

from qbn import _core, arguments
from qbn.data import raw_columns
from qbn.learning import report_of
from qbn.loading import parse
from qbn.model import Model
from qbn.requests import Options, make_request, options_for

Names = str | Iterable[str] | None


def learn(
    data: pd.DataFrame | str | os.PathLike[str],
    *,
    target: str | None = None,
    folds: int | None = None,
    weight: str | None = None,
    ignore: Names = None,
    require: Names = None,
    forbid: Names = None,
    start: str | os.PathLike[str] | None = None,
    bootstrap: int | None = None,
    prior: float = 1,
    **options: Unpack[Options],
) -> Model:
    """Learns types, arcs and numbers, and gives the model with its `report`. An arc is written "a->b"."""
    own = {"target": target, "folds": folds, "ignore": ignore, "require": require, "forbid": forbid, "from": start}
    given: dict[str, Any] = options_for("learn", options) | {"prior": prior}
    given |= {name: value for name, value in (own | {"bootstrap": bootstrap}).items() if value not in (None, [], ())}
    request = make_request(None, given)
    for name, text in (("weight", weight), ("encoding", given.get("encoding"))):
        if text is not None:
            request.set(name, arguments.text(name, text))
    if isinstance(data, str | os.PathLike):
        request.set("data", arguments.path("the data", data))
    elif not isinstance(data, pd.DataFrame):
        raise arguments.refusal("the data", "a DataFrame or the path of a CSV file", data)
    source, report = _core.learn(raw_columns(data) if isinstance(data, pd.DataFrame) else [], request)
    model = parse(source)
    model.report = report_of(report, model._native, target or "", model._values)
    return model
