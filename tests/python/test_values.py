"""What goes in and comes out: the types of states, gaps, and arguments that are wrong."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
import qbn
from qbn import requests

TYPED = """
node flag: bool ~ 0.25
node upper: {True, False} ~ [0.1, 0.9]
node n: -1..1 ~ [0.7, 0.3, 0]
node code: {"007", "1"} ~ [0.9, 0.1]
"""
AGENT = """
node push: bool ~ 0.5
node home: bool = !push initially false
agent { action: push, sensors: [home], goal: home }
"""


def test_the_states_of_a_loaded_model_have_their_types() -> None:
    model = qbn.parse(TYPED)
    expected = "{'flag': False, 'upper': False, 'n': -1, 'code': '007'}"
    assert repr(model.mpe().assignment) == expected
    assert repr(next(model.solutions({"flag": False, "upper": False, "n": -1, "code": "007"}))) == expected
    assert repr(model.possible({"flag": False}, only="flag,n")) == "{'flag': [False], 'n': [-1, 0]}"
    assert list(map(str, model.samples(samples=3).dtypes)) == ["bool", "bool", "int64", "category"]
    assert list(model.marginals()["flag"]) == model.states("flag") == ["false", "true"]
    with pytest.warns(qbn.ModelWarning, match="impossible"):
        best = model.mpe(pd.DataFrame({"n": [0, 1]}))
    assert best["flag"].tolist() == [False, pd.NA] and best["n"].tolist() == [0, pd.NA]


def test_a_prediction_compares_with_an_ordered_categorical() -> None:
    ages = pd.cut(pd.Series([70, 30, None, 8]), [0, 18, 65, 99, 120])
    model = qbn.Model()
    model.add_node("age", ages.unique(), table=[0.2, 0.5, 0.3])
    predicted = pickle.loads(pickle.dumps(model)).mpe(pd.DataFrame({"age": ages}))["age"]
    assert (predicted == ages).tolist() == [True, True, False, True]


def test_actions_and_confusions_have_their_types() -> None:
    model = qbn.Model()
    model.add_node("y", [False, True])
    model.add_node("x", [1, 2], "y")
    report = model.fit(pd.DataFrame({"y": [True, False] * 6, "x": [2, 1] * 6}), folds=3, target="y").report
    assert report is not None and report.confusion is not None
    assert report.confusion.to_dict() == {False: {False: 6, True: 0}, True: {False: 0, True: 6}}

    agent = qbn.parse(AGENT, name="m.dbn")
    assert agent.plan() is False and agent.controller().act() is False
    assert agent.ask("plan")["action"].tolist() == [False]


@pytest.mark.parametrize(
    ("states", "column"),
    [
        ('"2024-03-01", "2024-03-02"', pd.to_datetime(["2024-03-02"])),
        ('"2024-03-01 00:00:00", "2024-03-02 00:00:00"', np.array(["2024-03-02"], "datetime64[D]")),
        ('"2024-03-01T08:30:00", "2024-03-02T08:30:00"', pd.to_datetime(["2024-03-02 08:30"]).astype("category")),
        ('"0.1", "0.7"', pd.Series([0.7], dtype="float32").astype("category")),
        ('"0.1", "0.7"', pd.Series([0.7], dtype="float32").astype("float64")),
        ('"(0, 5]", "(5, 9]"', pd.cut([7], [0.0, 5.0, 9.0])),
        ('"a", "a|b", "b"', ["a|b"]),
    ],
)
def test_a_value_finds_its_name(states: str, column: Any) -> None:
    model = qbn.parse(f"node x: {{{states}}} ~ uniform")
    frame = pd.DataFrame({"x": column})
    assert model.marginals(frame).iloc[0, 1] == 1
    assert list(model.marginals(likelihood={"x": frame["x"].value_counts().to_dict()})["x"].values())[1] == 1


def test_a_state_that_read_csv_took_for_a_gap(tmp_path: Path) -> None:
    model = qbn.parse("node harm: {None, Mild} ~ [0.6, 0.4]")
    path = tmp_path / "claims.csv"
    path.write_text("id,harm\n1,None\n2,Mild\n3,\n")
    for dtype in (None, "category"):
        with pytest.raises(qbn.ModelError, match="harm has gaps but never its state 'None'.*keep_default_na=False"):
            model.marginals(pd.read_csv(path, dtype=dtype), keep="id")
    with pytest.raises(qbn.ModelError, match="keep_default_na"):
        model.fit(pd.read_csv(path), keep="id", refit=True)
    sound = (path, pd.read_csv(path, keep_default_na=False), pd.read_csv(path, keep_default_na=False, na_values=[""]))
    for data in sound:
        assert model.marginals(data, keep="id")["harm"]["None"].tolist() == pytest.approx([1, 0, 0.6])
    real_gaps = pd.DataFrame({"harm": pd.Series([np.nan]).astype(object).fillna("")})
    assert model.marginals(real_gaps)["harm"]["None"].tolist() == pytest.approx([0.6])


def test_kept_columns_of_impossible_sequences(tmp_path: Path) -> None:
    stuck = qbn.parse("node x: bool = prev x initially 0.5", name="m.dbn")
    steps = pd.DataFrame({"who": [1, 1, 1, 2], "x": [True, False, True, True], "at": [5, 6, 7, 8]})
    steps.to_csv(tmp_path / "steps.csv", index=False)
    for data in (steps, tmp_path / "steps.csv"):
        with pytest.warns(qbn.ModelWarning, match="impossible"):
            samples = stuck.samples(data, by="who", keep="at", samples=2)
            filtered = stuck.filter(data, by="who", keep="at")
        assert samples.to_numpy().tolist() == [[1, 6, pd.NA], [2, 8, True], [2, 8, True]]
        assert filtered["at"].tolist() == [5, 6, 7, 8]
        assert filtered["log_evidence"].isna().tolist() == [False, True, True, False]


def test_each_row_has_its_own_conflict(lawn: qbn.Model) -> None:
    assert lawn.conflict(pd.DataFrame({"wet": [True, False]})).tolist() == [[], ["wet=true", "wet=false"]]


def test_a_kept_column_is_never_taken_for_the_answer(lawn: qbn.Model) -> None:
    frame = pd.DataFrame({"count": [99], "sky": ["sunny"]})
    assert lawn.count(frame, keep="count").tolist() == [4]
    assert list(lawn.map(frame, keep=iter(["count", "sky"]), only="sky")) == ["count", "sky_", "sky", "log_probability"]


ROW = pd.DataFrame({"sky": ["sunny"]})
WRONG_CALLS: list[tuple[str, Callable[[Any], object]]] = [
    ("path must be", lambda _: qbn.load(None)),  # type: ignore[arg-type]
    ("text must be", lambda _: qbn.parse(b"node x: bool")),  # type: ignore[arg-type]
    ("params must be", lambda _: qbn.parse("", ["n=1"])),  # type: ignore[arg-type]
    ("a param cannot be None", lambda _: qbn.parse("", {"n": None})),
    ("states of x must be a list", lambda m: m.add_node("x", 3)),
    ("states of x must be a list", lambda m: m.add_node("x", "ab")),
    ("in the order of its table", lambda m: m.add_node("x", {"a", "b"}, table=[0.1, 0.9])),
    ("name must be", lambda m: m.add_node(None, [1])),
    ("table of sky must be numbers", lambda m: m.set_table("sky", ["a", "b"])),
    ("initially must be", lambda m: m.table("sky", initially="yes")),
    ("steps must be", lambda m: m.unrolled("3")),
    ("path must be", lambda m: m.save(3)),
    ("did you mean 'samples'", lambda m: m.marginals(sample=3)),
    ("method must be one of", lambda m: m.marginals(method=3)),
    ("seed must be", lambda m: m.marginals(seed="1")),
    ("progress must be", lambda m: m.marginals(progress=True)),
    ("the data must be", lambda m: m.marginals(3)),
    ("the evidence must be", lambda m: m.marginals([{"sky": "sunny"}])),
    ("a set", lambda m: m.marginals({"sky": [0, 1]})),
    ("in row 0, sky must be", lambda m: m.marginals(pd.DataFrame({"sky": [["sunny"]]}))),
    ("likelihood of sky", lambda m: m.marginals(likelihood={"sky": 0.5})),
    ("a weight of sky", lambda m: m.marginals(likelihood={"sky": ["a", "b"]})),
    ("must be one state", lambda m: m.marginals(do={"sky": {"sunny", "cloudy"}})),
    ("do names sky twice", lambda m: m.marginals(do={"sky": "sunny", "SKY": "cloudy"})),
    ("do must be a dict", lambda m: m.marginals(do=["sky"])),
    ("one case", lambda m: m.solutions(ROW)),
    ("question must be", lambda m: m.ask(None)),
    ("prior must be", lambda m: m.fit(ROW, prior="1")),
    ("the data must be", lambda m: m.fit({"sky": ["sunny"]})),
    ("keep= is for data", lambda m: m.marginals({}, keep="id")),
    ("columns= is for an array", lambda m: m.marginals(ROW, columns=["rain"])),
    ("encoding= is for", lambda m: m.marginals(ROW, encoding="latin1")),
    ("by= is for dynamic", lambda m: m.marginals(ROW, by="sky")),
    ("do= is not for fit", lambda m: m.fit(ROW, do={"rain": True})),
    ("trials= is not for draw", lambda m: m.draw(trials=3)),
    ("only= is not for controller", lambda m: m.controller(only="sky")),
    ("beta", lambda m: m.marginals(beta=2)),
    ("gamma must be a number from 0 to 1", lambda m: m.marginals(method="neural", gamma=2)),
    ("folds must be a whole number from 2", lambda m: m.fit(ROW, folds=1)),
    ("samples= is not for solutions", lambda m: m.solutions(samples=3)),
]


@pytest.mark.parametrize(("message", "call"), WRONG_CALLS)
def test_a_wrong_call_says_what_is_wrong(lawn: qbn.Model, message: str, call: Callable[[Any], object]) -> None:
    with pytest.raises(qbn.WrongCall, match=message):
        call(lawn)


def test_the_type_hints_name_the_options_of_the_library() -> None:
    assert {*requests.Options.__annotations__, "top"} == requests._KNOWN


def test_what_a_dynamic_model_cannot_take(umbrella: qbn.Model) -> None:
    with pytest.raises(qbn.WrongCall, match="keep= is not for mpe"):
        umbrella.mpe(pd.DataFrame({"id": [1], "umbrella": [True]}), keep="id")
    with pytest.raises(qbn.WrongCall, match="one state"):
        umbrella.follow("umbrella").step({"umbrella": {True, False}})


def test_a_set_is_not_taken_for_a_state_with_a_bar_in_its_name() -> None:
    model = qbn.Model()
    model.add_node("c=y", ["a", "b", "a|b"], table=[0.1, 0.3, 0.6])
    model.add_node('say "hi"', ["x == 1", "y && z", "w"], table=[0.1, 0.3, 0.6])
    found = model.marginals({"c=y": {"a", "b"}, 'say "hi"': {"x == 1", "y && z"}})
    for states in found.values():
        assert list(states.values()) == pytest.approx([0.25, 0.75, 0])


def test_a_text_node_is_part_of_an_assignment() -> None:
    examples = Path(__file__).parents[2] / "examples"
    best = qbn.load(examples / "likely_parse.qbn").mpe(only=["tree", "C[1,5]"]).assignment
    assert best == {"C[1,5]": "S0", "tree": "(S (NP time) (VP (V flies) (PP (P like) (NP an_arrow))))"}
    trees = {each["tree"] for each in qbn.load(examples / "parser.qbn").solutions(only="tree")}
    assert len(trees) == 4
    assert best["tree"] in trees
