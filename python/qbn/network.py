"""A model's nodes and tables, and the recipe by which another process makes it again."""

import functools
import os
import pickle
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qbn import _core, arguments
from qbn.errors import Diagnostic, ModelError, diagnostics_of
from qbn.names import cells_of
from qbn.repeats import Repeats
from qbn.requests import make_request
from qbn.values import Known, declared_states

Table = ArrayLike | Mapping[Any, Any]


class Step(NamedTuple):
    """A call that makes a native model, or changes the one before."""

    action: str
    arguments: tuple[Any, ...]

    def apply(self, model: _core.Model) -> _core.Model:
        if self.action == "parse":
            return _core.Model.parse(*self.arguments)
        if self.action == "with_parameters":
            return _core.with_parameters(model, *self.arguments)
        result = getattr(model, self.action)(*self.arguments)
        return result if isinstance(result, _core.Model) else model


@functools.lru_cache(maxsize=8)
def _replay(recipe: bytes) -> tuple[_core.Model, list[Step]]:
    """Copies of a native model share its compiled code, so a worker compiles once."""
    model, steps = _core.Model(), pickle.loads(recipe)
    for step in steps:
        model = Step(*step).apply(model)
    return model, [Step(*step) for step in steps]


class Network:
    def __init__(self) -> None:
        self._native = _core.Model()
        self._steps: list[Step] = []
        self._values: Known = {}
        self._forget()

    def _forget(self) -> None:
        self._repeats = Repeats(self._native)

    def _derive(self, native: _core.Model, step: Step) -> Self:
        other = type(self)()
        other._native, other._steps, other._values = native, [*self._steps, step], dict(self._values)
        other._forget()
        return other

    def _edit(self, step: Step) -> None:
        self._native = step.apply(self._native)
        self._steps.append(step)
        self._forget()

    def __getstate__(self) -> dict[str, Any]:
        return {
            "version": 1,
            "recipe": pickle.dumps([tuple(step) for step in self._steps]),
            "values": dict(self._values),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        native, steps = _replay(state["recipe"])
        self._native, self._steps, self._values = _core.Model(native), list(steps), dict(state.get("values", {}))
        self._forget()

    def __repr__(self) -> str:
        return f"<qbn.Model, {'dynamic, ' if self.is_dynamic else ''}{self._native.size()} nodes>"

    @property
    def nodes(self) -> list[str]:
        return [self._native.name(node) for node in range(self._native.size())]

    @property
    def is_dynamic(self) -> bool:
        return self._native.is_dynamic()

    def states(self, node: str) -> list[str]:
        """Their names, which are the keys of `marginals`."""
        return self._native.states(self._native.node(str(node)))

    def parents(self, node: str, *, initially: bool = False) -> list[str]:
        size = self._native.size()
        parents = self._native.parents(self._native.node(str(node)), arguments.flag("initially", initially))
        return [("prev " if parent >= size else "") + self._native.name(parent % size) for parent in parents]

    def _shape(self, parents: Iterable[int], states: int) -> tuple[int, ...]:
        return (*(len(self._native.states(parent % self._native.size())) for parent in parents), states)

    def _cells(self, node: str, states: list[str], parents: list[int], table: Table) -> NDArray[np.float64]:
        present = [parent % self._native.size() for parent in parents]
        axes = [*((self._native.name(parent), self._native.states(parent)) for parent in present), (node, states)]
        cells, shape = cells_of(table, axes), self._shape(parents, len(states))
        try:
            array = np.array(cells, np.float64)
        except (TypeError, ValueError):
            raise arguments.refusal(f"the table of {node}", f"numbers in the shape {shape}", table) from None
        if array.shape != shape:
            raise ModelError(f"the table of {node} has the shape {shape}, parents first, not {array.shape}")
        return array.ravel()

    def table(self, node: str, *, initially: bool = False) -> NDArray[np.float64]:
        """A copy, with an axis for each parent and then one for the node's own states."""
        own, initially = self._native.node(str(node)), arguments.flag("initially", initially)
        shape = self._shape(self._native.parents(own, initially), len(self.states(node)))
        return self._native.table(own, initially).reshape(shape)

    def set_table(self, node: str, table: Table, *, initially: bool = False) -> None:
        own, initially = self._native.node(str(node)), arguments.flag("initially", initially)
        cells = self._cells(node, self.states(node), self._native.parents(own, initially), table)
        self._edit(Step("set_table", (own, cells, initially)))
        # A table that this one replaces need not be kept.
        for position in range(len(self._steps) - 2, -1, -1):
            action, earlier = self._steps[position]
            if action != "set_table":
                break
            if earlier[::2] == (own, initially):
                del self._steps[position]
                break

    def add_node(
        self, name: str, states: Iterable[object], parents: str | Iterable[str] = (), table: Table | None = None
    ) -> None:
        """With no table every state is possible, and `fit` can learn the numbers. A gap among `states` is left out."""
        if isinstance(name, bool) or not isinstance(name, str | int | np.integer):
            raise arguments.refusal("a node's name", "a string", name)
        if isinstance(parents, set | frozenset) and len(parents) > 1:
            raise arguments.refusal(f"the parents of {name}", "a list, in the order of its table's axes", parents)
        name = str(name)
        names, values = declared_states(name, states, table is not None)
        above = [self._native.node(parent) for parent in arguments.names_in(parents)]
        cells = np.empty(0) if table is None else self._cells(name, names, above, table)
        self._edit(Step("add_node", (name, names, above, cells)))
        if values:
            self._values[name] = values

    def unrolled(self, steps: int) -> Self:
        """A static model, where x at step 3 is x[3]."""
        steps = arguments.whole("steps", steps)
        return self._derive(self._native.unrolled(steps), Step("unrolled", (steps,)))

    def text(self, extension: str | None = None) -> str:
        """By default in the language."""
        own = "dbn" if self.is_dynamic else "qbn"
        return self._native.text("model." + arguments.text("extension", extension or own).lstrip("."))

    def save(self, path: str | os.PathLike[str]) -> None:
        self._native.save(arguments.path("path", path))

    def check(self, *, restricted: bool = False) -> list[Diagnostic]:
        return diagnostics_of(_core.check(self._native, arguments.flag("restricted", restricted)))

    def test(self) -> list[Diagnostic]:
        """Empty if every assertion holds."""
        return diagnostics_of(_core.test_assertions(self._native, make_request(None, {})))
