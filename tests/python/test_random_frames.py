"""Frames, files and single cases against enumeration."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
import qbn
from oracle import random_chain, random_frame, random_net, random_trips, sequences_in

seeds = pytest.mark.parametrize("seed", range(20))
few_seeds = pytest.mark.parametrize("seed", range(6))
BY = ["car", "trip"]


@seeds
@pytest.mark.parametrize("sets", [False, True])
def test_rows_and_cases(seed: int, sets: bool) -> None:
    random = np.random.default_rng(seed)
    net = random_net(random)
    frame, allowed = random_frame(random, net, 24, sets)
    frame.index = pd.Index(random.integers(9, size=len(frame)))
    model = pickle.loads(pickle.dumps(net.model))

    marginals = model.marginals(frame)
    assert marginals.index.equals(frame.index)
    np.testing.assert_allclose(marginals, [net.marginals(row) for row in allowed], atol=1e-12)
    np.testing.assert_allclose(np.exp(model.log_evidence(frame)), [net.weights(row).sum() for row in allowed])
    assert model.count(frame).tolist() == [np.count_nonzero(net.weights(row)) for row in allowed]

    best, expected = model.mpe(frame), [net.best(row) for row in allowed]
    for axis, name in enumerate(net.states):
        assert (best[name].to_numpy() == pd.Series([world[axis] for world in expected]).to_numpy()).all()

    # Enough calls for the repeated question to be compiled.
    for (_, row), own, world in zip(frame.astype(object).iterrows(), allowed, expected, strict=True):
        found = [p for states in model.marginals(row.to_dict()).values() for p in states.values()]
        np.testing.assert_allclose(found, net.marginals(own), atol=1e-12)
        assignment = list(model.mpe(row).assignment.values())
        assert assignment == world and list(map(type, assignment)) == list(map(type, world))


@seeds
def test_a_file_is_read_as_its_frame_would_be(seed: int, tmp_path: Path) -> None:
    random = np.random.default_rng(seed)
    net = random_net(random, [[False, True], [2, 0, 1], ["None", "Mild", "Sévère"], ["NA", "yes"]])
    frame, allowed = random_frame(random, net, 12, sets=True)
    texts = frame.map(lambda cell: "|".join(map(str, cell)) if isinstance(cell, set) else str(cell)).mask(frame.isna())
    path = tmp_path / "cases.csv"
    texts.assign(id=range(7, 19), place="north").to_csv(path, index=False, encoding="latin-1")

    answer = net.model.marginals(path, keep="id,place", encoding="latin1")
    np.testing.assert_allclose(answer[list(net.states)], [net.marginals(row) for row in allowed], atol=1e-12)
    assert answer["id"].tolist() == list(range(7, 19))
    read = pd.read_csv(path, keep_default_na=False, encoding="latin-1")
    pd.testing.assert_frame_equal(answer, net.model.marginals(read, keep=["id", "place"]))
    options: Any = {"keep": ["id", "place"], "top": 2}
    pd.testing.assert_frame_equal(
        net.model.mpe(str(path), encoding="latin1", **options), net.model.mpe(read, **options)
    )


@seeds
def test_a_model_made_from_columns_learns_their_shares(seed: int) -> None:
    random = np.random.default_rng(seed)
    frame, _ = random_frame(random, random_net(random), 30)
    model = qbn.Model()
    for name, column in frame.items():
        forms: Any = [column.unique(), column.unique().tolist(), column.drop_duplicates()]
        model.add_node(str(name), forms[seed % 3])
    learnt = model.fit(frame, prior=0, tolerance=1e-14)
    predicted = learnt.mpe(frame)
    for name, column in frame.items():
        shares = [(column == value).sum() / column.count() for value in column.dropna().unique()]
        np.testing.assert_allclose(learnt.table(str(name)), shares, atol=1e-5)
        assert (predicted[str(name)].astype(object) == column.astype(object)).sum() == column.count()


@few_seeds
@pytest.mark.parametrize("from_file", [False, True])
def test_sequences(seed: int, from_file: bool, tmp_path: Path) -> None:
    random = np.random.default_rng(seed)
    chain, trips = random_chain(random), random_trips(random)
    model, sequences = chain.model, sequences_in(trips)
    trips.to_csv(tmp_path / "trips.csv", index=False)
    data: Any = tmp_path / "trips.csv" if from_file else trips

    filtered = model.filter(data, by="car,trip", keep="mile")
    np.testing.assert_allclose(filtered["x"], np.concatenate([chain.filtered(seen) for seen in sequences]))
    assert filtered["mile"].equals(trips["mile"]) and filtered["trip"].equals(trips["trip"])

    paths = [np.unravel_index(chain.paths(seen).argmax(), [3] * len(seen)) for seen in sequences_in(trips.fillna(1))]
    assert model.viterbi(trips.fillna(1), by=BY, keep="mile")["x"].tolist() == np.concatenate(paths).tolist()

    evidence = model.ask("evidence", data, by=BY, keep="mile")
    np.testing.assert_allclose(np.exp(evidence["log_evidence"]), [chain.paths(seen).sum() for seen in sequences])
    assert evidence["mile"].to_dict() == trips.groupby(BY)["mile"].last().to_dict()

    ahead = model.smooth(data, by=BY, keep="mile", steps=2)
    np.testing.assert_allclose(ahead["x"], np.concatenate([chain.smoothed([*seen, None, None]) for seen in sequences]))
    steps = trips.assign(step=trips.groupby(BY).cumcount() + 1).set_index([*BY, "step"])
    assert ahead["mile"].dropna().to_dict() == steps["mile"].to_dict() and ahead["mile"].isna().sum() == 12

    samples = model.samples(data, by=BY, keep="mile", samples=400)
    assert len(samples) == 400 * len(trips)
    drawn = samples.merge(trips, on=[*BY, "mile"], suffixes=("", "_seen"))
    assert len(drawn) == len(samples) and ((drawn["y"] == drawn["y_seen"]) | drawn["y_seen"].isna()).all()
    means = np.concatenate([chain.smoothed(seen) for seen in sequences]) @ np.arange(3)
    np.testing.assert_allclose(samples.groupby("mile")["x"].mean(), means, atol=0.2)


@few_seeds
def test_evidence_at_single_steps(seed: int) -> None:
    random = np.random.default_rng(seed)
    chain, weights = random_chain(random), random.random(3)
    found = chain.model.marginals({"y[1]": {0, 2}, "y[3]": 1}, do={"x[2]": 2}, likelihood={"x[3]": weights}, steps=3)
    first = chain.first * chain.readings[:, [0, 2]].sum(1)
    last = chain.moves[2] * chain.readings[:, 1] * weights
    for node, expected in {"x[1]": first / first.sum(), "x[2]": [0, 0, 1], "x[3]": last / last.sum()}.items():
        np.testing.assert_allclose(list(found[node].values()), expected)


@few_seeds
def test_conditions(seed: int) -> None:
    random = np.random.default_rng(seed)
    net = random_net(random, [[2, 0, 1]])
    a, b, c, _ = np.meshgrid(*net.states.values(), indexing="ij")
    assert np.exp(net.model.log_evidence("a + b > c")) == pytest.approx(net.joint[a + b > c].sum())
    assert np.exp(net.model.log_evidence(["a != 0", "b=0|1"])) == pytest.approx(net.joint[(a != 0) & (b < 2)].sum())
    rows = net.model.log_evidence(pd.DataFrame({"c": [0, 2]}), observe="a < b")
    np.testing.assert_allclose(np.exp(rows), [net.joint[(a < b) & (c == state)].sum() for state in (0, 2)])
