"""The compiler's diagnostics, as exceptions and warnings."""

import os
import sys
import warnings
from collections.abc import Iterable
from typing import NamedTuple

from qbn import _core


class Diagnostic(NamedTuple):
    severity: str
    message: str
    file: str
    line: int
    column: int
    text: str
    """As the command line prints it."""


class Error(Exception):
    def __init__(self, text: str, diagnostics: Iterable[Diagnostic] = ()) -> None:
        super().__init__(text)
        self.diagnostics = list(diagnostics)


class ModelError(Error, ValueError):
    """A fault in the model, the data or the evidence."""


class WrongCall(Error, ValueError):
    """The options do not fit the question."""


class ImpossibleEvidence(Error):
    """The message says which part of it is."""


class LimitError(Error):
    """Past a stated limit."""


class ModelWarning(UserWarning):
    """A warning of the compiler's, or rows that are impossible."""


def diagnostics_of(native: Iterable[_core.Diagnostic]) -> list[Diagnostic]:
    severities = ("error", "warning", "note")
    return [Diagnostic(severities[d.severity], d.message, d.file, d.line, d.column, str(d)) for d in native]


def from_status(status: int, native: Iterable[_core.Diagnostic]) -> Error:
    diagnostics = diagnostics_of(native)
    kind = {1: ModelError, 2: WrongCall, 3: ImpossibleEvidence, 4: LimitError}.get(status, Error)
    return kind("".join(each.text for each in diagnostics).removeprefix("qbnc: error: ").rstrip(), diagnostics)


def warn(text: str) -> None:
    """It points at the user's line, so that each of those is warned once."""
    level, frame = 1, sys._getframe()
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        level, frame = level + 1, frame.f_back
    if text:
        warnings.warn(text.rstrip(), ModelWarning, stacklevel=level)
