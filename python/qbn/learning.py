"""What `fit` and `learn` say of their work."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from qbn import _core
from qbn.answers import frame_of, labelled, numbers_of, pass_on_notes
from qbn.values import Known, values_named


@dataclass(frozen=True)
class FitReport:
    log_likelihood: float
    parameters: int
    rounds: pd.DataFrame
    validation: dict[str, float]
    """With folds, the held-out figures."""
    confusion: pd.DataFrame | None
    """With a target: actual states down, and predicted ones across."""
    undetermined: tuple[str, ...] = ()
    """The nodes whose numbers the data cannot determine."""
    bic: float = float("nan")
    """Higher is better."""
    arcs: pd.DataFrame | None = None
    """From `learn`: each arc, whether the data orients it, and with a bootstrap its strength."""
    set_aside: dict[str, str] | None = None
    """From `learn`: the columns that are no nodes, each with the reason."""


def _confusion_of(answer: _core.Answer, model: _core.Model, target: str, known: Known) -> pd.DataFrame:
    counts = frame_of(answer, known).set_index("actual").astype(int)
    node = model.node(target)
    names = model.states(node)
    value_of = dict(zip(names, known.get(model.name(node)) or values_named(names), strict=True))
    actual: pd.Index[Any] = pd.Index([value_of[name] for name in counts.index], name="actual", tupleize_cols=False)
    return counts.set_axis(actual).set_axis(actual.rename("predicted"), axis=1)


def report_of(report: list[_core.Answer], model: _core.Model, target: str, known: Known) -> FitReport:
    answers = {answer.columns.question: answer for answer in report}
    for answer in answers.values():
        pass_on_notes(answer)
    is_fit = "fit" in answers
    summary = answers["fit" if is_fit else "learn"]
    figures = numbers_of(summary)
    texts = dict(zip(summary.columns.texts, summary.texts, strict=True))
    aside = answers["set aside"].texts if "set aside" in answers else []
    return FitReport(
        figures["log_likelihood"],
        int(figures["parameters"]),
        labelled(answers["rounds"], frame_of(answers["rounds"], known)) if is_fit else pd.DataFrame(),
        numbers_of(answers["validation"]) if "validation" in answers else {},
        _confusion_of(answers["confusion"], model, target, known) if "confusion" in answers else None,
        tuple(texts["undetermined"].split(", ")) if "undetermined" in texts else (),
        figures["bic"],
        frame_of(answers["arcs"], known) if "arcs" in answers else None,
        None if is_fit else dict(zip(aside[::2], aside[1::2], strict=True)),
    )
