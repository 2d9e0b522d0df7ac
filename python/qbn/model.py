"""The questions. Evidence is a dict for one case, or a frame or array with a case or time step in each row."""

import functools
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self, Unpack, overload

import pandas as pd

from qbn import _core, answers, partitions
from qbn.errors import Error, WrongCall, warn
from qbn.learning import FitReport, report_of
from qbn.names import expression_of, names_in
from qbn.network import Network, Step
from qbn.requests import Case, Frame, Options, add_frame, as_frame, make_request, with_evidence
from qbn.streams import Controller, Filter

Marginals = dict[str, dict[str, float]]


class Explanation(NamedTuple):
    assignment: dict[str, str]
    log_probability: float


def _is_case(evidence: object) -> bool:
    return evidence is None or isinstance(evidence, Mapping)


class Model(Network):
    """From `load` or `parse`, or empty for `add_node`. A Dask frame goes wherever a pandas frame does."""

    report: FitReport | None = None
    """On a model that `fit` has returned."""

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "report": self.report}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.report = state["report"]

    def _answer(self, question: str, evidence: Any, options: Mapping[str, Any], first_row: int = 0) -> _core.Answer:
        request = make_request(question, options)
        if not _is_case(evidence):
            add_frame(request, self._native, as_frame(self._native, evidence, options), options, first_row)
        native = with_evidence(self._native, evidence if _is_case(evidence) else None, options)
        (answer,) = _core.ask(native, request)
        answers.pass_on_notes(answer)
        return answer

    def _frame(self, question: str, figures: bool, evidence: Any, options: Mapping[str, Any], first: int = 0) -> Any:
        if partitions.is_dask(evidence):
            score = functools.partial(self._frame, question, figures)
            return partitions.score_partitions(self, evidence, question, score, options)
        if _is_case(evidence):
            answer = self._answer(question, evidence, options)
            return answers.labelled(answer, answers.frame_of(answer, figures))
        frame = as_frame(self._native, evidence, options)
        return answers.aligned(self._answer(question, frame, options, first), frame, options, figures)

    def ask(self, question: str, evidence: Case | Frame = None, **options: Unpack[Options]) -> pd.DataFrame:
        """Any question, with every figure that the command line gives, such as a sampler's standard errors."""
        frame: pd.DataFrame = self._frame(question, True, evidence, options)
        return frame

    @overload
    def marginals(self, evidence: Case = None, **options: Unpack[Options]) -> Marginals: ...
    @overload
    def marginals(self, evidence: Frame, **options: Unpack[Options]) -> pd.DataFrame: ...
    def marginals(self, evidence: Any = None, **options: Unpack[Options]) -> Any:
        """By node and then state."""
        if not _is_case(evidence):
            return self._frame("marginals", False, evidence, options)
        if options.get("only") is not None:
            options["only"] = names_in(options["only"])
        only = tuple(options.get("only") or ())
        if len(options) == bool(only) and (quick := self._repeats.marginals(evidence or {}, only)):
            return quick
        return answers.marginals_of(self._answer("marginals", evidence, options))

    @overload
    def log_evidence(self, evidence: Case = None, **options: Unpack[Options]) -> float: ...
    @overload
    def log_evidence(self, evidence: Frame, **options: Unpack[Options]) -> "pd.Series[float]": ...
    def log_evidence(self, evidence: Any = None, **options: Unpack[Options]) -> Any:
        """For each case or sequence. Among many, an impossible one has minus infinity."""
        if _is_case(evidence):
            return answers.numbers_of(self._answer("evidence", evidence, options))["log_evidence"]
        return self._frame("evidence", True, evidence, options)["log_evidence"].fillna(-float("inf"))

    def _best(self, question: str, evidence: Any, top: int | None, options: Mapping[str, Any]) -> Any:
        options = {**options, "top": top}
        if not _is_case(evidence):
            return self._frame(question, True, evidence, options)
        answer = self._answer(question, evidence, options)
        best = list(map(Explanation, answers.assignments_of(answer), answer.numbers.tolist()))
        return best[0] if top is None else best

    @overload
    def mpe(self, evidence: Case = None, **options: Unpack[Options]) -> Explanation: ...
    @overload
    def mpe(self, evidence: Case = None, *, top: int, **options: Unpack[Options]) -> list[Explanation]: ...
    @overload
    def mpe(self, evidence: Frame, *, top: int | None = None, **options: Unpack[Options]) -> pd.DataFrame: ...
    def mpe(self, evidence: Any = None, *, top: int | None = None, **options: Unpack[Options]) -> Any:
        """The best state of all nodes."""
        return self._best("mpe", evidence, top, options)

    @overload
    def map(self, evidence: Case = None, **options: Unpack[Options]) -> Explanation: ...
    @overload
    def map(self, evidence: Case = None, *, top: int, **options: Unpack[Options]) -> list[Explanation]: ...
    @overload
    def map(self, evidence: Frame, *, top: int | None = None, **options: Unpack[Options]) -> pd.DataFrame: ...
    def map(self, evidence: Any = None, *, top: int | None = None, **options: Unpack[Options]) -> Any:
        """The best state of the nodes in `only`, with the others summed out."""
        return self._best("map", evidence, top, options)

    def joint(self, evidence: Case | Frame = None, **options: Unpack[Options]) -> pd.DataFrame:
        """A row for each combination of the nodes in `only`."""
        return self.ask("joint", evidence, **options)

    def samples(self, evidence: Case | Frame = None, **options: Unpack[Options]) -> pd.DataFrame:
        return self.ask("samples", evidence, **options)

    def solutions(self, evidence: Case = None, **options: Unpack[Options]) -> Iterator[dict[str, str]]:
        """They are found as they are taken. Impossible evidence has none."""
        stream = _core.AnswerStream(with_evidence(self._native, evidence, options), make_request("solutions", options))
        return answers.streamed(stream)

    @overload
    def count(self, evidence: Case = None, **options: Unpack[Options]) -> int: ...
    @overload
    def count(self, evidence: Frame, **options: Unpack[Options]) -> "pd.Series[Any]": ...
    def count(self, evidence: Any = None, **options: Unpack[Options]) -> Any:
        if _is_case(evidence):
            return answers.integer_of(self._answer("count", evidence, options).texts[0])
        return self._frame("count", True, evidence, options)["count"]

    @overload
    def possible(self, evidence: Case = None, **options: Unpack[Options]) -> dict[str, list[str]]: ...
    @overload
    def possible(self, evidence: Frame, **options: Unpack[Options]) -> pd.DataFrame: ...
    def possible(self, evidence: Any = None, **options: Unpack[Options]) -> Any:
        if not _is_case(evidence):
            return self._frame("possible", False, evidence, options)
        flags = answers.marginals_of(self._answer("possible", evidence, options))
        return {node: [state for state, flag in states.items() if flag] for node, states in flags.items()}

    def conflict(self, evidence: Case = None, **options: Unpack[Options]) -> list[str]:
        """A minimal impossible part of the evidence, or nothing if it is possible."""
        return self._answer("conflict", evidence, options).lists[0]

    def filter(self, data: Case | Frame = None, **options: Unpack[Options]) -> pd.DataFrame:
        return self.ask("filter", data, **options)

    def smooth(self, data: Case | Frame = None, **options: Unpack[Options]) -> pd.DataFrame:
        return self.ask("smooth", data, **options)

    def viterbi(self, data: Case | Frame = None, **options: Unpack[Options]) -> pd.DataFrame:
        return self.ask("viterbi", data, **options)

    def follow(self, inputs: str | Iterable[str], only: str | Iterable[str] | None = None) -> Filter:
        """Filters steps as they come."""
        return Filter(_core.Model(self._native), names_in(inputs), names_in(only))

    def plan(self, history: Frame | None = None, **options: Unpack[Options]) -> str:
        """The agent's next action."""
        return self._answer("plan", history, options).texts[0]

    def simulate(self, **options: Unpack[Options]) -> dict[str, float]:
        return answers.numbers_of(self._answer("simulate", None, options))

    def controller(self, **options: Unpack[Options]) -> Controller:
        """The agent, to act in a world outside."""
        return Controller(with_evidence(self._native, None, options), make_request("", options))

    def fit(
        self,
        data: Frame,
        *,
        refit: bool = False,
        prior: float = 1,
        starts: int | None = None,
        rounds: int = 500,
        tolerance: float = 1e-9,
        folds: int = 0,
        target: str = "",
        **options: Unpack[Options],
    ) -> Self:
        """A new model with the numbers learnt, and its `report`. This one stays as it is."""
        if other := set(options) - {"seed", "memory", "engine", "threads", "progress", "columns", "keep", "by"}:
            raise WrongCall(f"{min(other)} is not for fit")
        fitting = (refit, prior, starts, rounds, tolerance, folds, target)
        request = make_request("", options)
        if partitions.is_dask(data):
            total = partitions.count_sum(self, data, fitting, options)
            fit = _core.fit_by_parts(self._native, total, request, _core.FitOptions(*fitting))
        else:
            add_frame(request, self._native, as_frame(self._native, data, options), options)
            fit = _core.fit(self._native, request, _core.FitOptions(*fitting))
        model = self._derive(_core.Model(fit.model), Step("with_parameters", (fit.parameters, refit)))
        model.report = report_of(fit)
        return model

    def draw(
        self, evidence: Case = None, *, svg: bool = True, solution: int | None = None, **options: Unpack[Options]
    ) -> str:
        """The network with its marginals, or one solution. SVG needs Graphviz; otherwise it is DOT."""
        return _core.draw(with_evidence(self._native, evidence, options), svg, make_request("", options), solution)

    def _repr_svg_(self) -> str | None:
        try:
            return self.draw(memory=2e8) if self._native.size() <= 200 else None
        except Error:
            return None


def _definitions(params: Mapping[str, object] | None) -> list[str]:
    return [f"{name}={expression_of(value)}" for name, value in (params or {}).items()]


def _model_of(native: _core.Model, definitions: list[str]) -> Model:
    warn("".join(map(str, native.warnings())))
    (name, text), *imported = native.files()
    return Model()._derive(native, Step("parse", (text, name, definitions, dict(imported), False)))


def load(
    path: str | os.PathLike[str], params: Mapping[str, object] | None = None, *, imports_from_disk: bool = True
) -> Model:
    """Any format. `params` replace the model's own; a string is the name of a state."""
    definitions = _definitions(params)
    return _model_of(_core.Model.load(os.fspath(path), definitions, imports_from_disk), definitions)


def parse(
    text: str, params: Mapping[str, object] | None = None, *, name: str = "model.qbn", imports_from_disk: bool = True
) -> Model:
    """The extension of `name` gives the format, so a dynamic model needs one in .dbn."""
    definitions = _definitions(params)
    return _model_of(_core.Model.parse(text.encode(), name, definitions, {}, imports_from_disk), definitions)
