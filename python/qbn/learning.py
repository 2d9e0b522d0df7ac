"""What `fit` says of its work."""

from dataclasses import dataclass

import pandas as pd

from qbn import _core
from qbn.answers import frame_of, labelled, numbers_of, pass_on_notes


@dataclass(frozen=True)
class FitReport:
    log_likelihood: float
    parameters: int
    rounds: pd.DataFrame
    validation: dict[str, float]
    """With folds, the held-out figures."""
    confusion: pd.DataFrame | None
    """With a target: actual states down, and predicted ones across."""


def report_of(fit: _core.Fit) -> FitReport:
    answers = {answer.columns.question: answer for answer in fit.report}
    for answer in answers.values():
        pass_on_notes(answer)
    figures = numbers_of(answers["fit"])
    confusion = frame_of(answers["confusion"]).set_index("actual") if "confusion" in answers else None
    return FitReport(
        figures["log_likelihood"],
        int(figures["parameters"]),
        labelled(answers["rounds"], frame_of(answers["rounds"])),
        numbers_of(answers["validation"]) if "validation" in answers else {},
        None if confusion is None else confusion.set_axis(confusion.index.rename("predicted"), axis=1).astype(int),
    )
