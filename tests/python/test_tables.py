"""Intervals, weights, and whole models from raw tables."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pytest
import qbn


def family_score(frame: pd.DataFrame, child: Any, parents: Sequence[Any]) -> float:
    counts = frame.groupby([*parents, child]).size()
    totals = counts.groupby(level=list(parents)).transform("sum") if parents else len(frame)
    free = (frame[child].nunique() - 1) * math.prod(frame[parent].nunique() for parent in parents)
    return float((counts * np.log(counts / totals)).sum() - free * math.log(len(frame)) / 2)


def random_table(seed: int, rows: int = 1500, names: str = "abcde") -> pd.DataFrame:
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(index=range(rows))
    for name in names:
        parents = [each for each in frame if random.random() < 0.5][:2]
        row = sum(frame[parent] * 3**i for i, parent in enumerate(parents)) + np.zeros(rows, int)
        table = random.dirichlet([0.6] * int(random.integers(2, 4)), 9).cumsum(axis=1)
        frame[name] = (random.random((rows, 1)) > table[row]).sum(axis=1)
    return frame


def report_of(model: qbn.Model) -> Any:
    return model.report


def arcs_of(model: qbn.Model) -> dict[tuple[str, str], str]:
    return {(arc.parent, arc.node): arc.direction for arc in report_of(model).arcs.itertuples()}


@pytest.mark.parametrize("seed", range(4))
def test_the_search_finds_the_best_of_all_graphs(seed: int) -> None:
    frame = random_table(seed)
    scores = {
        (child, parents): family_score(frame, child, parents)
        for child in frame
        for size in range(4)
        for parents in itertools.combinations(frame.columns.drop([child]), size)
    }
    best = max(
        sum(
            max(score for (node, parents), score in scores.items() if node == child and set(parents) <= set(order[:i]))
            for i, child in enumerate(order)
        )
        for order in itertools.permutations(frame.columns)
    )
    arcs = arcs_of(qbn.learn(frame))
    assert sum(family_score(frame, child, [a for a, b in arcs if b == child]) for child in frame) == pytest.approx(best)


def test_only_a_collider_and_what_follows_it_are_oriented() -> None:
    random = np.random.default_rng(0)
    a, b, *noise = random.random((5, 4000)) < np.array([[0.5], [0.5], [0.1], [0.1], [0.1]])
    frame = pd.DataFrame({"a": a, "b": b, "c": (a & b) ^ noise[0], "e": a ^ noise[1]})
    frame["d"] = frame.c ^ noise[2]
    model = qbn.learn(frame, bootstrap=4)
    assert {arc for arc, direction in arcs_of(model).items() if direction == "oriented"} == {
        ("a", "c"),
        ("b", "c"),
        ("c", "d"),
    }
    assert list(report_of(model).arcs.strength) == [1] * 4
    steered = arcs_of(qbn.learn(frame, require="d->b", forbid=["a->e", "e->a"]))
    assert ("d", "b") in steered and not {("a", "e"), ("e", "a")} & set(steered)
    with pytest.raises(qbn.ModelError):
        qbn.learn(frame, require="a->b,b->a")


def test_a_weight_is_that_many_rows() -> None:
    frame = random_table(1)
    counted = frame.value_counts().rename("n").reset_index()
    assert report_of(qbn.learn(counted, weight="n")).bic == pytest.approx(report_of(qbn.learn(frame)).bic, rel=1e-4)
    fitted = qbn.parse("node a: bool ~ ?").fit(pd.DataFrame({"a": [True, False], "n": [9, 1]}), weight="n", prior=0)
    assert report_of(fitted).log_likelihood == pytest.approx(9 * math.log(0.9) + math.log(0.1))


def test_a_predictor_scores_raw_rows_and_is_not_fooled_by_copies() -> None:
    random = np.random.default_rng(0)
    x = random.normal(size=1200)
    truth = 1 / (1 + np.exp(-2 * x))
    frame = pd.DataFrame(
        {"id": range(1200), "tiny": x * 1e-9, "huge": x * 1e12, "copy": x, "sold": random.random(1200) < truth}
    )
    frame.loc[::7, "copy"] = np.nan
    model = qbn.learn(frame, target="sold", folds=3)
    assert list(report_of(model).set_aside) == ["id"]
    ideal = -np.log(np.where(frame.sold, truth, 1 - truth)).mean()
    assert report_of(model).validation["log_loss"] == pytest.approx(ideal, abs=0.03)
    assert report_of(model).validation["auc"] > 0.8
    assert np.abs(model.marginals(frame, predict="sold")["sold", "true"] - truth).mean() < 0.06


@pytest.mark.parametrize(
    ("law", "below_two"),
    [
        ("normal(0, 2)", math.erf(1 / math.sqrt(2))),
        ("lognormal(0, 1)", (1 + math.erf(math.log(2) / math.sqrt(2))) / 2),
        ("exponential(3)", 1 - math.exp(-6)),
        ("gamma(2, 0.5)", 1 - 2 / math.e),
        ("beta(2, 3)", 1),
        ("poisson(3)", 4 * math.exp(-3)),
    ],
)
def test_each_interval_gets_its_share_of_the_mass(law: str, below_two: float) -> None:
    assert qbn.parse(f"node x: intervals(0, 2, inf) ~ {law}").marginals()["x"]["[0,2)"] == pytest.approx(below_two)


def test_a_far_tail_keeps_its_digits() -> None:
    model = qbn.parse("node x: intervals(-inf, 20, inf) ~ normal(0, 1)")
    assert model.log_evidence({"x": 25.5}) == pytest.approx(math.log(math.erfc(20 / math.sqrt(2)) / 2))
