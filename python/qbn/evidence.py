"""The evidence of one case, added to a copy of the model."""

import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from qbn import _core, arguments
from qbn.errors import ModelError, WrongCall
from qbn.names import SEVERAL, UNOBSERVED, in_order, members_of, state_of
from qbn.requests import READING

Case = Mapping[str, object] | list[str] | None
"""States by node, or conditions. A single condition and a frame's row will do too."""

# A dict comes first, as it is much the quickest to test for.
_BY_NODE = (dict, Mapping, pd.Series)
_CASES = (*_BY_NODE, list, tuple)
_DATA_FILE = re.compile(r"\.(csv|tsv|txt|evid)(\.gz)?$", re.IGNORECASE)
_AT_STEP = re.compile(r"(.+)\[\s*([0-9]+)\s*\]")


def is_case(evidence: object) -> bool:
    """A string is a condition unless it names a data file. A bare word is a node, whatever files there are."""
    if isinstance(evidence, str):
        return not _DATA_FILE.search(evidence) and (evidence.isidentifier() or not os.path.exists(evidence))
    return evidence is None or isinstance(evidence, _CASES)


Place = tuple[int, str]
"""A node, and a step such as "[2]", or "" for every step."""


def _place_of(model: _core.Model, name: str) -> Place:
    try:
        return model.node(name), ""
    except ModelError:
        if not (model.is_dynamic() and (parts := _AT_STEP.fullmatch(name))):
            raise
        return model.node(parts[1]), f"[{int(parts[2])}]"


def _finding(model: _core.Model, node: int, step: str, value: str) -> str:
    """As the command line takes it."""
    return f'"{model.name(node)}{step}"={value}'


def _add_likelihood(model: _core.Model, node: int, step: str, weights: list[float]) -> None:
    if step:
        model.add_likelihood_text(_finding(model, node, step, ",".join(map(repr, weights))))
    else:
        model.add_likelihood(node, weights)


def _observe_any(model: _core.Model, node: int, step: str, states: list[int]) -> None:
    names = model.states(node)
    if any("|" in name or name != name.strip() for name in names):
        # Text could not tell these states apart.
        _add_likelihood(model, node, step, [float(state in states) for state in range(len(names))])
    else:
        model.observe_text(_finding(model, node, step, "|".join(names[state] for state in states)))


def _by_place(model: _core.Model, option: str, values: Any) -> list[tuple[Place, Any]]:
    if not isinstance(values, _BY_NODE):
        raise arguments.refusal(option, "a dict by node", values)
    return [(_place_of(model, str(name)), value) for name, value in values.items()]


def _observe(model: _core.Model, option: str, evidence: object) -> None:
    if not isinstance(evidence, _BY_NODE):
        for condition in arguments.listed(evidence):
            if not isinstance(condition, str) or hasattr(evidence, "columns"):
                raise arguments.refusal(option, "a dict by node, or conditions such as 'x != low'", evidence)
            model.observe_text(condition)
        return
    for (node, step), value in _by_place(model, option, evidence):
        if (state := state_of(model, node, value)) == UNOBSERVED:
            continue
        if state == SEVERAL or step:
            _observe_any(model, node, step, members_of(model, node, value) if state == SEVERAL else [state])
        else:
            model.observe(node, state)


def _intervene(model: _core.Model, interventions: object) -> None:
    done = set()
    for (node, step), value in _by_place(model, "do", interventions):
        name, state = model.name(node) + step, state_of(model, node, value)
        if state < 0:
            raise arguments.refusal(f"do's value for {name}", "one state", value)
        if (node, step) in done:
            raise WrongCall(f"do names {name} twice")
        done.add((node, step))
        if step:
            model.intervene_text(_finding(model, node, step, f'"{model.states(node)[state]}"'))
        else:
            model.intervene(node, state)


def _weigh(model: _core.Model, likelihoods: object) -> None:
    for (node, step), value in _by_place(model, "likelihood", likelihoods):
        name = model.name(node)
        listed = in_order(name, model.states(node), value)
        if not isinstance(listed, list | tuple | np.ndarray | pd.Series):
            raise arguments.refusal(f"the likelihood of {name}", "a weight for each state", value)
        weights = [
            float(weight) if isinstance(weight, bool | np.bool_) else arguments.number(f"a weight of {name}", weight)
            for weight in listed
        ]
        _add_likelihood(model, node, step, weights)


def with_evidence(model: _core.Model, options: Mapping[str, Any]) -> _core.Model:
    """That of the options alone, which holds for every row of any data."""
    model = _core.Model(model)
    if "do" in options:
        _intervene(model, options["do"])
    if "observe" in options:
        _observe(model, "observe", options["observe"])
    if "likelihood" in options:
        _weigh(model, options["likelihood"])
    return model


def with_case(model: _core.Model, case: object, options: Mapping[str, Any]) -> _core.Model:
    if not is_case(case):
        raise arguments.refusal("the evidence of this call", "one case", case)
    if options and (for_data := options.keys() & READING):
        raise WrongCall(f"{min(for_data)}= is for data with rows, and there is none")
    model = with_evidence(model, options)
    _observe(model, "the evidence", case)
    return model
