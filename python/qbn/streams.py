"""Dynamic models that are given one step at a time."""

import math
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from qbn import _core, arguments
from qbn.answers import by_state
from qbn.errors import ImpossibleEvidence, WrongCall
from qbn.names import SEVERAL, UNOBSERVED, one_state_of, state_of
from qbn.values import values_named


def _row(model: _core.Model, nodes: Sequence[int], evidence: Any) -> list[int]:
    findings: dict[int, int] = {}
    if not isinstance(evidence, dict | pd.Series):
        evidence = arguments.mapping("a step's evidence", evidence)
    for name, value in evidence.items():
        node = model.node(str(name))
        if (state := state_of(model, node, value)) == SEVERAL:
            raise arguments.refusal(f"in a single step, {name}", "one state", value)
        if state != UNOBSERVED and findings.setdefault(node, state) != state:
            raise WrongCall(f"{model.name(node)} is given two states")
    row = [findings.pop(node, UNOBSERVED) for node in nodes]
    if findings:
        raise WrongCall(f"{model.name(min(findings))} is not among {', '.join(map(model.name, nodes))}")
    return row


class Filter:
    """From `Model.follow`."""

    def __init__(self, model: _core.Model, inputs: Sequence[str], outputs: Sequence[str]) -> None:
        self._model = model
        self._native = _core.Filter(model, inputs, outputs)
        self._outputs = [(model.name(node), model.states(node)) for node in self._native.outputs()]
        self.log_evidence = 0.0

    def step(self, evidence: Mapping[str, object] | None = None) -> dict[str, dict[str, float]]:
        """The marginals, given all steps so far. An impossible step raises, and is not taken."""
        logarithm, values = self._native.step(_row(self._model, self._native.inputs(), evidence))
        if math.isinf(logarithm):
            raise ImpossibleEvidence("this step is impossible after those before it")
        self.log_evidence = logarithm
        return by_state(self._outputs, values)

    def restart(self) -> None:
        self._native.restart()
        self.log_evidence = 0.0


class Controller:
    """From `Model.controller`."""

    def __init__(self, model: _core.Model, request: _core.Request) -> None:
        self._model = model
        self._native = _core.Controller(model, request)
        self._lock = threading.Lock()
        self._actions = values_named(model.states(self._native.action()))

    def act(self, sensors: Mapping[str, object] | None = None, *, taken: object = None) -> Any:
        """The next action. `taken` is the one that led here, if it was not the one given last."""
        action = self._native.action()
        row = _row(self._model, self._native.sensors(), sensors)
        with self._lock:
            choice = self._native.act(row, None if taken is None else one_state_of(self._model, action, taken))
        return self._actions[choice]

    def restart(self) -> None:
        with self._lock:
            self._native.restart()
