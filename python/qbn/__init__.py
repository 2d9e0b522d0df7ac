"""Discrete probabilistic models: what is possible, how likely, what explains it best, and what to do."""

from qbn.errors import Diagnostic, Error, ImpossibleEvidence, LimitError, ModelError, ModelWarning, WrongCall
from qbn.learning import FitReport
from qbn.loading import load, parse
from qbn.model import Causes, Explanation, Model
from qbn.streams import Controller, Filter
from qbn.tables import learn

__all__ = [
    "Causes",
    "Controller",
    "Diagnostic",
    "Error",
    "Explanation",
    "Filter",
    "FitReport",
    "ImpossibleEvidence",
    "LimitError",
    "Model",
    "ModelError",
    "ModelWarning",
    "WrongCall",
    "learn",
    "load",
    "parse",
]
