"""The questions. Evidence is one case, or a frame, an array or a CSV file with a case or time step in each row."""

import functools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self, Unpack, overload

import pandas as pd

from qbn import _core, answers, arguments, partitions
from qbn.alignment import aligned
from qbn.data import Frame, add_data, frame_or_path
from qbn.errors import Error
from qbn.evidence import Case, is_case, with_case, with_evidence
from qbn.learning import FitReport, report_of
from qbn.names import is_gap
from qbn.network import Network, Step
from qbn.requests import Options, given_options, make_request, options_for
from qbn.streams import Controller, Filter

Marginals = dict[str, dict[str, float]]


class _Scored(NamedTuple):
    assignment: dict[str, Any]
    log_probability: float


class Explanation(_Scored):
    """It unpacks as the assignment and its log probability."""

    exact: bool = True
    """False if `time` ran out before it was proved."""
    upper_bound: float = 0.0
    """On the log probability of the best there is."""


class Causes(NamedTuple):
    total: int
    by_size: dict[int, int]
    likeliest: pd.DataFrame
    """Each set's `causes` and `probability`."""


class Model(Network):
    """From `load` or `parse`, or empty for `add_node`. A Dask frame goes wherever a pandas frame does."""

    report: FitReport | None = None
    """On a model that `fit` has returned."""

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "report": self.report}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.report = state["report"]

    def _answers(
        self, question: str, evidence: Any, options: Mapping[str, Any], first: int | None = None
    ) -> list[_core.Answer]:
        options = given_options(options)
        request = make_request(question, options)
        if is_case(evidence):
            native = with_case(self._native, evidence, options)
        else:
            add_data(request, self._native, frame_or_path(self._native, evidence, options), options, first)
            native = with_evidence(self._native, options)
        found = _core.ask(native, request)
        for answer in found:
            answers.pass_on_notes(answer)
        return found

    def _answer(
        self, question: str, evidence: Any, options: Mapping[str, Any], first: int | None = None
    ) -> _core.Answer:
        """`causes` has two, of which the sets are the last."""
        return self._answers(question, evidence, options, first)[-1]

    def _repeated(self, question: str, evidence: Any, options: Options) -> tuple[_core.Choices, list[int]] | None:
        return self._repeats.choices(question, evidence) if isinstance(evidence, Mapping) and not options else None

    def _frame(self, question: str, shows: str, evidence: Any, options: Mapping[str, Any], first: Any = None) -> Any:
        """It `shows` "all" that the answer has, only its "nodes", or the one figure of that name as a Series."""
        options = given_options(options)
        if partitions.is_dask(evidence):
            score = functools.partial(self._frame, question, shows)
            return partitions.score_partitions(self, evidence, question, score, options)
        answer = self._answer(question, evidence, options, first)
        frame = answers.frame_of(answer, self._values, figures=shows != "nodes")
        if answer.columns.texts == ["action"]:
            nodes = {node.name for node in answer.columns.nodes if answer.columns.values}
            frame[answers.unused("action", nodes)] = answers.action_of(answer)
        if is_case(evidence):
            return answers.labelled(answer, frame)
        is_series = shows not in ("all", "nodes")
        if shows != "all":
            answers.warn_of_doubt(answer)
        data = frame_or_path(self._native, evidence, options)
        frame = aligned(self._native, answer, frame, data, options, carries=not is_series)
        return frame[shows] if is_series else frame

    def ask(self, question: str, evidence: Case | Frame = None, **options: Unpack[Options]) -> pd.DataFrame:
        """Any question, with every figure that the command line gives, such as a sampler's standard errors."""
        frame: pd.DataFrame = self._frame(arguments.text("the question", question), "all", evidence, options)
        return frame

    @overload
    def marginals(self, evidence: Case = None, **options: Unpack[Options]) -> Marginals: ...
    @overload
    def marginals(self, evidence: Frame, **options: Unpack[Options]) -> pd.DataFrame: ...
    def marginals(self, evidence: Any = None, **options: Unpack[Options]) -> Any:
        """By node and then state."""
        if not is_case(evidence):
            return self._frame("marginals", "nodes", evidence, options)
        if options.get("only") is not None:
            options["only"] = arguments.names_in(options["only"])
        only = tuple(options.get("only") or ())
        is_plain = len(options) == bool(only) and (evidence is None or isinstance(evidence, dict | Mapping))
        if is_plain and (quick := self._repeats.marginals(evidence or {}, only)):
            return quick
        answer = self._answer("marginals", evidence, options)
        answers.warn_of_doubt(answer)
        return answers.marginals_of(answer)

    @overload
    def log_evidence(self, evidence: Case = None, **options: Unpack[Options]) -> float: ...
    @overload
    def log_evidence(self, evidence: Frame, **options: Unpack[Options]) -> "pd.Series[float]": ...
    def log_evidence(self, evidence: Any = None, **options: Unpack[Options]) -> Any:
        """For each case or sequence. Among many, an impossible one has minus infinity."""
        if is_case(evidence):
            answer = self._answer("evidence", evidence, options)
            answers.warn_of_doubt(answer)
            return answers.numbers_of(answer)["log_evidence"]
        return self._frame("evidence", "log_evidence", evidence, options).fillna(-float("inf"))

    def _best(self, question: str, evidence: Any, top: int | None, options: Mapping[str, Any]) -> Any:
        options = {**options, "top": top}
        if not is_case(evidence):
            return self._frame(question, "all", evidence, options)
        answer = self._answer(question, evidence, options)
        figures = answer.numbers.reshape(answer.lines, -1).tolist()
        best = list(map(Explanation, answers.assignments_of(answer, self._values), [line[0] for line in figures]))
        for each in best:
            _, each.upper_bound, exact = figures[0] if len(figures[0]) > 1 else (0, figures[0][0], 1)
            each.exact = bool(exact)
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

    def solutions(self, evidence: Case = None, **options: Unpack[Options]) -> Iterator[dict[str, Any]]:
        """They are found as they are taken. Impossible evidence has none."""
        given = options_for("solutions", options)
        stream = _core.AnswerStream(with_case(self._native, evidence, given), make_request("solutions", given))
        return answers.streamed(stream, self._values)

    @overload
    def count(self, evidence: Case = None, **options: Unpack[Options]) -> int: ...
    @overload
    def count(self, evidence: Frame, **options: Unpack[Options]) -> "pd.Series[Any]": ...
    def count(self, evidence: Any = None, **options: Unpack[Options]) -> Any:
        if quick := self._repeated("count", evidence, options):
            return answers.integer_of(quick[0].count(quick[1]))
        if is_case(evidence):
            return answers.integer_of(self._answer("count", evidence, options).texts[0])
        return self._frame("count", "count", evidence, options)

    @overload
    def possible(self, evidence: Case = None, **options: Unpack[Options]) -> dict[str, list[Any]]: ...
    @overload
    def possible(self, evidence: Frame, **options: Unpack[Options]) -> pd.DataFrame: ...
    def possible(self, evidence: Any = None, **options: Unpack[Options]) -> Any:
        if not is_case(evidence):
            return self._frame("possible", "nodes", evidence, options)
        quick = self._repeated("possible", evidence, options)
        if quick and self._repeats.states and (flags := quick[0].possible(quick[1])):
            return answers.flagged(self._repeats.states, flags)
        answer = self._answer("possible", evidence, options)
        states = answers.states_of(answer, self._values)
        if not options:
            self._repeats.states = states
        return answers.flagged(states, answer.values.tolist())

    @overload
    def conflict(self, evidence: Case = None, **options: Unpack[Options]) -> list[str]: ...
    @overload
    def conflict(self, evidence: Frame, **options: Unpack[Options]) -> "pd.Series[Any]": ...
    def conflict(self, evidence: Any = None, **options: Unpack[Options]) -> Any:
        """A minimal impossible part of the evidence, or nothing if it is possible."""
        if is_case(evidence):
            return self._answer("conflict", evidence, options).lists[0]
        return self._frame("conflict", "conflict", evidence, options)

    def causes(
        self, condition: str = "", evidence: Case = None, *, top: int = 10, **options: Unpack[Options]
    ) -> Causes:
        """The minimal cut sets. A fault tree's file needs no condition for its top event."""
        counted, listed = self._answers(
            f"causes({arguments.text('the condition', condition)})", evidence, {**options, "top": top}
        )
        by_size = {size: answers.integer_of(digits) for size, digits in enumerate(counted.lists[0], 1)}
        return Causes(answers.integer_of(counted.texts[0]), by_size, answers.frame_of(listed, self._values))

    def importance(
        self, condition: str = "", evidence: Case | Frame = None, **options: Unpack[Options]
    ) -> pd.DataFrame:
        """A row for each bool root, by falling Fussell-Vesely importance."""
        frame = self.ask(f"importance({arguments.text('the condition', condition)})", evidence, **options)
        return frame.set_index("node", append=not is_case(evidence))

    def filter(self, data: Case | Frame = None, **options: Unpack[Options]) -> pd.DataFrame:
        return self.ask("filter", data, **options)

    def smooth(self, data: Case | Frame = None, **options: Unpack[Options]) -> pd.DataFrame:
        return self.ask("smooth", data, **options)

    def viterbi(self, data: Case | Frame = None, **options: Unpack[Options]) -> pd.DataFrame:
        return self.ask("viterbi", data, **options)

    def stationary(self, **options: Unpack[Options]) -> Marginals:
        """The share of its time that each node spends in each state, in the long run."""
        return answers.marginals_of(self._answer("stationary", None, options))

    def follow(self, inputs: str | Iterable[str], only: str | Iterable[str] | None = None) -> Filter:
        """Filters steps as they come."""
        return Filter(_core.Model(self._native), arguments.names_in(inputs), arguments.names_in(only))

    def plan(self, history: Frame | Mapping[str, object] | None = None, **options: Unpack[Options]) -> Any:
        """The agent's next action. A dict is a history of one step."""
        if isinstance(history, Mapping):
            history = pd.DataFrame([{name: value for name, value in history.items() if not is_gap(value)}], index=[0])
        return answers.action_of(self._answer("plan", history, options))

    def simulate(self, **options: Unpack[Options]) -> dict[str, float]:
        return answers.numbers_of(self._answer("simulate", None, options))

    def controller(self, **options: Unpack[Options]) -> Controller:
        """The agent, to act in a world outside."""
        given = options_for("controller", options)
        return Controller(with_evidence(self._native, given), make_request(None, given))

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
        weight: str | None = None,
        **options: Unpack[Options],
    ) -> Self:
        """A new model with the numbers learnt, and its `report`. This one stays as it is."""
        given = options_for("fit", options) | {"refit": refit, "prior": prior, "rounds": rounds, "tolerance": tolerance}
        given |= (
            {"target": target} | ({} if starts is None else {"starts": starts}) | ({"folds": folds} if folds else {})
        )
        given |= {} if weight is None else {"weight": weight}
        request = make_request(None, given)
        if partitions.is_dask(data):
            total = partitions.count_sum(self, data, given)
            fit = _core.fit_by_parts(self._native, total, request)
        else:
            add_data(request, self._native, frame_or_path(self._native, data, given), given)
            fit = _core.fit(self._native, request)
        model = self._derive(_core.Model(fit.model), Step("with_parameters", (fit.parameters, bool(refit))))
        model.report = report_of(fit.report, fit.model, target, self._values)
        return model

    def draw(
        self, evidence: Case = None, *, svg: bool = True, solution: int | None = None, **options: Unpack[Options]
    ) -> str:
        """The network with its marginals, or one solution. SVG needs Graphviz; otherwise it is DOT."""
        given = options_for("draw", options)
        number = None if solution is None else arguments.whole("solution", solution, 2**64 - 1)
        native = with_case(self._native, evidence, given)
        return _core.draw(native, arguments.flag("svg", svg), make_request(None, given), number)

    def _repr_svg_(self) -> str | None:
        try:
            return self.draw(memory=2e8) if self._native.size() <= 200 else None
        except Error:
            return None
