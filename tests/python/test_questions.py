import doctest
import itertools
import math
import os
import pickle
import signal
import subprocess
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import qbn
from conftest import EXAMPLES


def rain_given_wet(rain: float, sprinkler: float) -> float:
    def wet(raining: bool) -> float:
        return 1 - 0.99 * (0.1 if raining else 1) * (1 - 0.8 * sprinkler)

    return rain * wet(True) / (rain * wet(True) + (1 - rain) * wet(False))


def test_the_manual(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(EXAMPLES.parent)
    page = Path("docs/python.md").read_text().replace("```", "\n")
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    failed, tried = runner.run(doctest.DocTestParser().get_doctest(page, {}, "python.md", None, 0))
    assert tried > 0 and failed == 0


def test_repeated_calls_keep_their_answers_and_errors(lawn: qbn.Model) -> None:
    for _ in range(24):
        assert lawn.marginals({"sky": "sunny"})["rain"]["true"] == pytest.approx(rain_given_wet(0.1, 0.5))
        assert list(lawn.marginals({"SKY": "Cloudy", "rain": None}, only="rain")) == ["rain"]
        with pytest.raises(qbn.ImpossibleEvidence, match="wet=false"):
            lawn.marginals({"wet": False})
        with pytest.raises(qbn.ImpossibleEvidence):
            lawn.marginals({"sky": "sunny", "Sky": "cloudy"})
    lawn.set_table("rain", [[0.5, 0.5], [0.2, 0.8]])
    assert lawn.marginals({"sky": "sunny"})["rain"]["true"] == pytest.approx(rain_given_wet(0.5, 0.5))


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([1, 2, None]),
        pd.Series([1, 2, None], dtype="Int64"),
        pd.Series([1, 2, np.nan], dtype="float32"),
        pd.Series(["1", "2", pd.NA], dtype="string"),
        pd.Series([1, "2", None], dtype=object),
        pd.Series(pd.Categorical([1, 2, None], categories=[9, 2, 1])),
    ],
)
def test_states_match_by_name(column: "pd.Series[int]") -> None:
    model = qbn.parse("node x: {2, 0, 1} ~ uniform")
    frame = pd.DataFrame({"x": column}).set_axis(["a", "b", "b"])
    answer = model.marginals(frame)
    assert answer.index.equals(frame.index)
    np.testing.assert_allclose(answer["x"][["2", "0", "1"]], np.array([[0, 0, 3], [3, 0, 0], [1, 1, 1]]) / 3)


def test_booleans_and_arrays() -> None:
    model = qbn.parse("node x: {true, false} ~ [0.2, 0.8]")
    assert model.marginals(np.array([[True], [False]]))["x"]["true"].tolist() == [1, 0]
    assert model.marginals(pd.DataFrame({"x": [False, None]}, dtype="boolean"))["x"]["true"].tolist() == [0, 0.2]
    with pytest.raises(qbn.ModelError, match="in row 0.*'2'"):
        model.marginals(np.array([[2]]), columns=["x"])


def test_frames(lawn: qbn.Model) -> None:
    frame = pd.DataFrame({"id": [7, 8], "sky": ["sunny", "cloudy"], "wet": [True, False]}, index=[5, 3])
    with pytest.raises(qbn.ModelError, match="no node 'id'"):
        lawn.marginals(frame)
    with pytest.warns(qbn.ModelWarning, match="data:2:1.*impossible"):
        answer = lawn.marginals(frame, keep="id", only=["rain"])
        best = lawn.mpe(frame, keep="id", top=2)
        evidence = lawn.log_evidence(frame, keep="id")
    assert answer["id"].tolist() == [7, 8]
    assert answer["rain"]["true"][5] == pytest.approx(rain_given_wet(0.1, 0.5))
    assert answer["rain"].loc[3].isna().all()
    assert best.index.tolist() == [5, 5, 3] and best["sprinkler"].tolist()[0] is True
    assert evidence[3] == -math.inf
    assert lawn.count(frame, keep="id").tolist() == [4, 0]
    assert lawn.marginals(frame.iloc[:0], keep="id").empty


def test_errors_carry_diagnostics() -> None:
    with pytest.raises(qbn.ModelError) as caught:
        qbn.parse("node x: bool ~ 0.5\nnode y: bool = z")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.diagnostics[0].line, copy.diagnostics[0].column) == (2, 16)
    with pytest.raises(qbn.WrongCall):
        qbn.parse("node x: bool ~ 0.5").marginals(samples=-1)
    with pytest.raises(qbn.LimitError):
        qbn.parse("node x: 1..9999999 ~ uniform")


def test_counts_and_solutions_can_be_vast() -> None:
    model = qbn.parse("param n = 1\nfor i in 1..n { node x[i]: bool ~ any }", {"n": 20_000})
    assert model.count() == 2**20_000
    assert len(list(itertools.islice(model.solutions(), 3))) == 3
    assert list(qbn.parse("node x: bool = true").solutions({"x": False})) == []


def test_sequences(umbrella: qbn.Model) -> None:
    days = pd.DataFrame({"who": ["a", "a", "b"], "umbrella": [True, True, True]}, index=[4, 5, 6])
    filtered = umbrella.filter(days, by="who")
    np.testing.assert_allclose(filtered["rain"]["true"], [9 / 11, 0.883357, 9 / 11], rtol=1e-6)
    assert filtered.index.tolist() == [4, 5, 6]
    assert umbrella.smooth(days, by="who", steps=1).index.tolist() == [("a", 1), ("a", 2), ("a", 3), ("b", 1), ("b", 2)]
    assert umbrella.log_evidence(days, by="who")["b"] == pytest.approx(math.log(0.55))
    stream = umbrella.follow("umbrella")
    assert [stream.step({"umbrella": True})["rain"]["true"] for _ in range(2)] == pytest.approx([9 / 11, 0.883357])

    stuck = qbn.parse("node x: bool = prev x initially 0.5", name="m.dbn")
    steps = pd.DataFrame({"who": [1, 1, 1, 2], "x": [True, False, None, True]})
    with pytest.warns(qbn.ModelWarning, match="impossible"):
        assert stuck.viterbi(steps, by="who")["x"].isna().tolist() == [True, True, True, False]
        assert stuck.filter(steps, by="who")["log_evidence"].isna().tolist() == [False, True, True, False]


def test_a_pickle_needs_no_files(tmp_path: Path) -> None:
    (tmp_path / "part.qbn").write_text("param p = 0.1\nnode a: bool ~ p")
    (tmp_path / "main.qbn").write_text('import "part.qbn"\nnode b: bool ~ or(a @ ?)')
    model = qbn.load(tmp_path / "main.qbn", {"p": 0.25})
    model.add_node("c", [1, 2], ["b"])
    fitted = model.fit(pd.DataFrame({"a": [True], "b": [True], "c": [2]}))
    stored = pickle.dumps(fitted)
    for file in tmp_path.iterdir():
        file.unlink()
    copy = pickle.loads(stored)
    assert copy.marginals() == fitted.marginals()
    assert copy.marginals()["b"]["true"] == pytest.approx(0.25 * 2 / 3)
    copy.set_table("a", [0, 1])
    assert pickle.loads(stored).marginals() == fitted.marginals()


def test_ctrl_c_interrupts_and_other_threads_run(lawn: qbn.Model) -> None:
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        lawn.marginals(method="weighted", samples=10**15)


def test_a_model_draws_itself(lawn: qbn.Model) -> None:
    assert ">sprinkler<" in (lawn._repr_svg_() or "")


def test_a_pickle_of_an_earlier_release_opens() -> None:
    model = pickle.loads(Path(__file__).with_name("stored-0.2.pickle").read_bytes())
    np.testing.assert_allclose(model.table("a"), [4 / 7, 3 / 7])
    np.testing.assert_allclose(model.table("b"), [[1 / 4, 1 / 4, 1 / 2], [3 / 7, 3 / 7, 1 / 7]])
    np.testing.assert_allclose(model.table("c"), [[1 / 3, 2 / 3], [3 / 4, 1 / 4]])


def test_a_refitted_pickle_of_an_earlier_release_keeps_its_numbers() -> None:
    model = pickle.loads(Path(__file__).with_name("stored-0.3.pickle").read_bytes())
    np.testing.assert_allclose(model.table("a"), [2 / 5, 3 / 5], atol=1e-6)
    np.testing.assert_allclose(model.table("b"), [[1 / 3, 2 / 3], [1 / 2, 1 / 2]], atol=1e-6)
    np.testing.assert_allclose(model.table("c"), [[1 / 3, 2 / 3], [3 / 4, 1 / 4]], atol=1e-6)
    assert model.mpe({"b": 1}).assignment == {"a": True, "b": 1, "c": "no"}


def test_the_other_questions(lawn: qbn.Model) -> None:
    joint = lawn.joint(only=["rain", "sprinkler"])
    assert joint[joint["rain"]]["probability"].sum() == pytest.approx(lawn.marginals()["rain"]["true"])
    assert lawn.map({"sky": "sunny"}, only="rain").assignment == {"rain": False}
    assert (lawn.samples({"sky": "cloudy"}, samples=50)["sky"] == "cloudy").sum() == 50
    assert lawn.marginals(do={"rain": True}, likelihood={"sky": [0, 1]})["sky"]["cloudy"] == 1
    assert lawn.possible()["wet"] == [True]
    assert lawn.conflict({"sky": "sunny", "wet": False}) == ["wet=true", "wet=false"]
    sampled = lawn.ask("marginals", method="weighted", only="rain")["rain"].iloc[0]
    assert abs(sampled["true"] - lawn.marginals()["rain"]["true"]) < 5 * sampled["se(true)"]
    with pytest.warns(qbn.ModelWarning, match="biased"):
        lawn.marginals(method="neural", samples=100)


def test_agents() -> None:
    maze = qbn.load(EXAMPLES / "maze.dbn")
    facing_a_wall = {"wall_ahead": True, "wall_left": True, "wall_right": False}
    assert maze.plan(pd.DataFrame([facing_a_wall])) != "forward"
    assert maze.controller().act(facing_a_wall) != "forward"
    assert maze.simulate(trials=20)["reached"] == 1


def test_a_policy_is_saved_and_used_again(tmp_path: Path) -> None:
    maze, path = qbn.load(EXAMPLES / "maze.dbn"), tmp_path / "maze.policy"
    assert maze.simulate(save_policy=path) == maze.simulate(policy=path)
    assert maze.controller(policy=path).act({"wall_ahead": True, "wall_left": True, "wall_right": False}) == "right"
    plan = maze.ask(
        "plan", pd.DataFrame([{"wall_ahead": False, "wall_left": True, "wall_right": True}]), policy=path
    ).iloc[0]
    with pytest.raises(qbn.ModelError, match="blanks"):
        maze.plan({"wall_ahead": False}, policy=path)
    assert maze.controller(policy=path, time=0.05).act({"wall_ahead": True}) != "forward"
    assert 0 < plan["value"] <= plan["upper_bound"] < 1
    with pytest.raises(qbn.ModelError, match="not a policy"):
        maze.controller(policy=EXAMPLES / "maze.dbn")


def test_the_long_run() -> None:
    assert qbn.load(EXAMPLES / "umbrella.dbn").stationary()["rain"]["true"] == pytest.approx(0.5)


def test_fit_reports_and_keeps_the_text(bakery: qbn.Model, loaves: pd.DataFrame) -> None:
    learnt = bakery.fit(loaves, folds=5, target="crumb")
    assert learnt.report is not None and learnt.report.confusion is not None
    assert learnt.report.log_likelihood == pytest.approx(learnt.log_evidence(loaves).sum())
    assert learnt.report.rounds["objective"].is_monotonic_increasing
    assert learnt.report.confusion.sum(axis=1).to_dict() == loaves["crumb"].value_counts().to_dict()
    assert "# nothing to raise it" in learnt.text() and learnt.test() == []
    with pytest.raises(qbn.ImpossibleEvidence, match="data:2:1"):
        bakery.fit(pd.DataFrame({"oven": ["hot", "cool"], "crust": ["burnt", "burnt"]}))


def test_labelled_numbers_match_by_name() -> None:
    model = qbn.parse("node n: 1..3 ~ uniform; node sky: {sunny, cloudy} ~ uniform")
    assert model.marginals(likelihood={"n": {1: 0.8, 3: 0.2}})["n"] == pytest.approx({"1": 0.8, "2": 0, "3": 0.2})
    model.set_table("sky", pd.Series(["cloudy"] * 9 + ["sunny"]).value_counts(normalize=True))
    assert model.table("sky").tolist() == [0.1, 0.9]
    rows = pd.DataFrame({"yes": [0.8, 0.1], "no": [0.2, 0.9]}, index=["cloudy", "sunny"])
    model.add_node("rain", ["no", "yes"], "sky", rows)
    assert model.table("rain").tolist() == [[0.9, 0.1], [0.2, 0.8]]
    model.set_table("rain", {"Cloudy": pd.Series({"yes": 0.7, "no": 0.3}), "sunny": [1, 0]})
    assert model.table("rain").tolist() == [[1, 0], [0.3, 0.7]]
    counts = pd.Series(["y", "y", "y", "x"], dtype="category").value_counts()
    assert qbn.parse("param w = [1, 1]; node s: {x, y} ~ normalise(w)", {"w": counts}).table("s")[0] == 0.25
    with pytest.raises(qbn.ModelError, match="'foggy' is not a state of sky"):
        model.marginals(likelihood={"sky": {"foggy": 1}})


def test_a_figure_gives_way_to_a_node_of_its_name() -> None:
    model = qbn.parse("node probability: bool ~ 0.25")
    assert model.ask("joint", only="probability")["probability_"].tolist() == [0.75, 0.25]
    kept = model.mpe(pd.DataFrame({"log_probability": [7]}), keep="log_probability")
    assert list(kept.columns) == ["log_probability", "probability", "log_probability_"]


def test_ctrl_c_stops_graphviz() -> None:
    long = qbn.load(EXAMPLES / "umbrella.dbn").unrolled(20_000)
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        long.draw()
    running = subprocess.run(
        ["grep", "-ls", f"(dot) . {os.getpid()} ", *Path("/proc").glob("*/stat")], capture_output=True
    )
    assert not running.stdout


CROWD = """for i in 1..70 { node x[i]: bool ~ 0.5
  for j in 1..i - 1 { weigh 1 + (x[i] == x[j]) * ((i * j * 7 + i * i + j) % 11 - 5) / 8 } }"""


def test_an_answer_within_a_time_says_what_it_is_worth(lawn: qbn.Model) -> None:
    crowd = qbn.parse(CROWD)
    best = crowd.mpe(time=0.1)
    assignment, log_probability = best
    assert not best.exact and len(assignment) == 70 and log_probability < best.upper_bound
    with pytest.warns(qbn.ModelWarning, match="an estimate"):
        crowd.marginals(time=0.1)
    line = crowd.ask("evidence", time=0.1).iloc[0]
    assert line["lower_bound"] <= line["log_evidence"] <= line["upper_bound"] and not line["exact"]
    assert lawn.ask("marginals", time=1)["exact"].dtype == bool
    assert lawn.mpe().exact and lawn.mpe(time=1).upper_bound == lawn.mpe().log_probability


def test_a_state_that_was_never_drawn_is_not_passed_off_as_impossible() -> None:
    with pytest.warns(qbn.ModelWarning, match="never drawn") as caught:
        qbn.parse("node x: bool ~ 1e-9").marginals(method="neural", epsilon=0, samples=1000)
    assert any("0.003" in str(each.message) for each in caught)


def test_fault_trees() -> None:
    plant = qbn.load(EXAMPLES / "plant.qbn")
    total, by_size, likeliest = plant.causes("top", top=2)
    assert total == sum(by_size.values()) and by_size[2] == 108
    assert likeliest["probability"].tolist() == pytest.approx([6e-6**2] * 2)
    assert plant.causes("top", {"bus[1]": True, "bus[2]": True}).by_size[1] == 2
    assert plant.importance("top").loc["common[1,pump]", "fussell_vesely"] == pytest.approx(0.1972, abs=1e-4)
    rows = plant.importance("top", pd.DataFrame({"bus[1]": [True, False]}, index=["down", "up"]))
    assert rows["birnbaum"]["down", "bus[2]"] > rows["birnbaum"]["up", "bus[2]"]


def test_repeated_choices_agree_with_the_first() -> None:
    cases = [{"electric": True}, {"towbar": True, "glass_roof": True}, {}]
    car = qbn.load(EXAMPLES / "car.cnf")
    assert [car.count(case) for case in cases * 3] == [6, 3, 27] * 3
    assert car.count({"electric": True, "towbar": True}) == 0
    assert [car.possible(case) for case in cases * 3] == [
        qbn.load(EXAMPLES / "car.cnf").possible(case) for case in cases
    ] * 3
    with pytest.raises(qbn.ImpossibleEvidence):
        car.possible({"electric": True, "towbar": True})
