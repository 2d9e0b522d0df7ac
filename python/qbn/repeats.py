"""Questions that come again and again get compiled: for those observed nodes, or else for any."""

from collections import Counter
from collections.abc import Mapping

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
        if found := self._find((None, only), 16):
            given = {model.node(str(name)): value for name, value in case.items()}
            states = [UNOBSERVED] * len(found[1])
            for node, value in given.items():
                states[node] = state_of(model, node, value)
            if len(given) == len(case) and SEVERAL not in states:
                return found[0].run(states)
        return None
