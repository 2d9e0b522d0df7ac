"""Dask on Parquet, whose optimiser merges and renumbers partitions, against enumeration."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import qbn
from oracle import random_chain, random_frame, random_net, random_trips, sequences_in

seeds = pytest.mark.parametrize("seed", range(5))
BY = ["car", "trip"]


@pytest.fixture(autouse=True)
def in_this_process() -> Iterator[None]:
    with dask.config.set(scheduler="synchronous"):
        yield


def on_disk(frame: pd.DataFrame, cuts: list[int], folder: Path) -> Any:
    """The files have more columns than are read, which is when Dask merges them."""
    folder.mkdir(exist_ok=True)
    wide = frame.assign(**{f"other{i}": 0 for i in range(8)})
    for number, (first, end) in enumerate(zip([0, *cuts], [*cuts, len(frame)], strict=True)):
        wide.iloc[first:end].to_parquet(folder / f"part.{number}.parquet", index=True)
    return dd.read_parquet(folder)[list(frame.columns)]


@seeds
def test_rows(seed: int, tmp_path: Path) -> None:
    random = np.random.default_rng(seed)
    net = random_net(random, [[False, True], [2, 0, 1], ["None", "Mild", "Severe"], ["low", "high"]])
    frame, allowed = random_frame(random, net, 24)
    frame = frame.astype(object).convert_dtypes()
    cuts = sorted(random.choice(range(1, 24), 5, replace=False).tolist())
    spread, model = on_disk(frame, cuts, tmp_path), net.model

    marginals: Any = model.marginals(spread)
    np.testing.assert_allclose(marginals.compute(), [net.marginals(row) for row in allowed], atol=1e-12)
    best: Any = model.mpe(spread)
    assert best[list(net.states)].compute().to_numpy().tolist() == [net.best(row) for row in allowed]
    counts: Any = model.count(spread)
    assert counts.compute().tolist() == [np.count_nonzero(net.weights(row)) for row in allowed]

    drawn: Any = model.samples(spread, samples=9, seed=seed)
    whole = drawn.compute()
    pd.testing.assert_frame_equal(drawn.tail(9), whole.tail(9))
    pd.testing.assert_frame_equal(drawn.partitions[3].compute(), whole.iloc[9 * cuts[2] : 9 * cuts[3]])
    pd.testing.assert_series_equal(drawn["a"].compute(), whole["a"])
    weighed: Any = model.samples(spread, method="weighted", samples=2)
    pd.testing.assert_frame_equal(weighed.compute(), model.samples(frame, method="weighted", samples=2))
    estimated: Any = model.marginals(spread, method="weighted", samples=5000)
    pd.testing.assert_frame_equal(estimated.tail(1), model.marginals(frame, method="weighted", samples=5000).tail(1))

    blank = qbn.Model()
    for name, states in net.states.items():
        blank.add_node(name, states)
    learnt = blank.fit(spread, prior=0, tolerance=1e-14)
    for name, states in net.states.items():
        shares = [(frame[name] == state).sum() / frame[name].count() for state in states]
        np.testing.assert_allclose(learnt.table(name), shares, atol=1e-5)


@seeds
def test_sequences(seed: int, tmp_path: Path) -> None:
    random = np.random.default_rng(seed)
    chain, trips = random_chain(random), random_trips(random)
    options: Any = {"by": BY, "keep": "mile"}
    starts = np.flatnonzero(~trips.duplicated(BY)).tolist()[1:]
    spread, sequences = on_disk(trips, starts, tmp_path / "whole"), sequences_in(trips)

    filtered: Any = chain.model.filter(spread, **options)
    np.testing.assert_allclose(filtered.compute()["x"], np.concatenate([chain.filtered(seen) for seen in sequences]))
    evidence: Any = chain.model.log_evidence(spread, **options)
    np.testing.assert_allclose(np.exp(evidence.compute()), [chain.paths(seen).sum() for seen in sequences])

    for cut in np.flatnonzero(trips.duplicated(BY)).tolist()[:3]:
        split = on_disk(trips, sorted([*starts, cut]), tmp_path / "split")
        with pytest.raises(qbn.ModelError, match="lies in two partitions"):
            chain.model.filter(split, **options)
        with pytest.raises(qbn.ModelError, match="lies in two partitions"):
            chain.model.fit(split, refit=True, **options)


def test_gaps_are_judged_over_all_partitions(tmp_path: Path) -> None:
    model = qbn.parse("node harm: {None, Mild} ~ [0.6, 0.4]")
    frame = pd.DataFrame({"harm": ["None", "Mild", None, "Mild"]})
    answer: Any = model.marginals(dd.from_pandas(frame, npartitions=2))
    assert answer.compute()["harm"]["None"].tolist() == pytest.approx([1, 0, 0.6, 0])
    frame.to_csv(tmp_path / "claims.csv")
    with pytest.raises(qbn.ModelError, match="never its state 'None'"):
        model.marginals(dd.read_csv(tmp_path / "claims.csv")[["harm"]])
