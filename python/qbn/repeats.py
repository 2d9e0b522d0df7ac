"""Questions that come again and again get compiled: for those observed nodes, or else for any."""

import contextlib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from qbn import _core
from qbn.errors import Error
from qbn.names import SEVERAL, UNOBSERVED, state_of

Key = tuple[tuple[str, ...] | None, tuple[str, ...]]
"""The inputs, or None for all nodes, and the outputs."""


class Repeats:
    def __init__(self, model: _core.Model) -> None:
        self._model = model
        self._calls: Counter[Key] = Counter()
        self._compiled: dict[Key, tuple[_core.Marginals, list[int]] | None] = {}
        self.states: list[tuple[str, Sequence[Any]]] = []
        """Of every node, once an answer has listed them."""
        self._asked: Counter[str] = Counter()
        self._choices: dict[str, _core.Choices] = {}

    def _compile(self, key: Key) -> tuple[_core.Marginals, list[int]] | None:
        model, (names, outputs) = self._model, key
        try:
            nodes = list(range(model.size())) if names is None else [model.node(str(name)) for name in names]
            query = _core.Marginals(model, [model.name(node) for node in nodes], outputs)
        except Error:
            return None
        return (query, nodes) if query.has_plan(names is None) else None

    def _find(self, key: Key, patience: int) -> tuple[_core.Marginals, list[int]] | None:
        if key not in self._compiled and len(self._compiled) < 32:
            if len(self._calls) > 1000:
                self._calls.clear()
            self._calls[key] += 1
            if self._calls[key] > patience:
                self._compiled[key] = self._compile(key)
        return self._compiled.get(key)

    def marginals(self, case: Mapping[str, object], only: tuple[str, ...]) -> dict[str, dict[str, float]] | None:
        """None leaves the case to the general way, which also explains what is wrong with it."""
        model = self._model
        if found := self._find((tuple(case), only), 8):
            states = [state_of(model, node, value) for node, value in zip(found[1], case.values(), strict=True)]
            if not states or min(states) >= 0:
                return found[0].run(states)
        if (found := self._find((None, only), 16)) and (all_states := self._all_states(case)):
            return found[0].run(all_states)
        return None

    def _all_states(self, case: Mapping[str, object]) -> list[int] | None:
        model = self._model
        given = {model.node(str(name)): value for name, value in case.items()}
        states = [UNOBSERVED] * model.size()
        for node, value in given.items():
            states[node] = state_of(model, node, value)
        return states if len(given) == len(case) and SEVERAL not in states else None

    def choices(self, question: str, case: Mapping[str, object]) -> tuple[_core.Choices, list[int]] | None:
        """For `count` or `possible`. One circuit for all cases can be out of reach, so each try has a limit."""
        model = self._model
        if question not in self._choices:
            self._asked[question] += 1
            calls = self._asked[question]
            if calls in (3, 30, 300):
                with contextlib.suppress(Error):
                    names = [model.name(node) for node in range(model.size())]
                    self._choices[question] = _core.Choices(model, question, names, calls / 3)
        states = self._all_states(case) if question in self._choices else None
        return (self._choices[question], states) if states else None
