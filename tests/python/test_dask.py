import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import qbn
from distributed import Client, LocalCluster


@pytest.fixture(scope="module", autouse=True)
def client() -> Iterator[Any]:
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with cluster, Client(cluster) as connected:
        yield connected


def spread(frame: pd.DataFrame, parts: int = 5) -> Any:
    return dd.from_pandas(frame, npartitions=parts)


def die_once(part: pd.DataFrame, marker: Path) -> pd.DataFrame:
    if 200 in part.index and not marker.exists():
        marker.touch()
        os._exit(1)
    return part


def test_scores_equal_those_of_one_process(bakery: qbn.Model, loaves: pd.DataFrame) -> None:
    model = bakery.fit(loaves)
    pd.testing.assert_frame_equal(model.marginals(spread(loaves)).compute(), model.marginals(loaves), rtol=1e-12)
    assert model.marginals(spread(loaves))["yeast"].compute().shape == (400, 2)
    pd.testing.assert_frame_equal(model.mpe(spread(loaves)).compute(), model.mpe(loaves), rtol=1e-12)
    pd.testing.assert_series_equal(model.log_evidence(spread(loaves)).compute(), model.log_evidence(loaves), rtol=1e-12)
    assert bakery.count(spread(loaves)).compute().tolist() == bakery.count(loaves).tolist()
    few = loaves[:20]
    sampled = model.marginals(spread(few), method="weighted", samples=500).compute()
    pd.testing.assert_frame_equal(sampled, model.marginals(few, method="weighted", samples=500), check_exact=True)


def test_a_killed_worker_changes_nothing(bakery: qbn.Model, loaves: pd.DataFrame, tmp_path: Path) -> None:
    model = bakery.fit(loaves)
    frame = spread(loaves).map_partitions(die_once, tmp_path / "scoring")
    pd.testing.assert_frame_equal(model.marginals(frame).compute(), model.marginals(loaves), rtol=1e-12)
    assert (tmp_path / "scoring").exists()


def test_fit_survives_a_killed_worker(bakery: qbn.Model, loaves: pd.DataFrame, client: Any) -> None:
    killed: list[str] = []

    def kill_half_way(share: float) -> None:
        if share > 0 and not killed:
            killed.append(max(client.has_what().items(), key=lambda each: len(each[1]))[0])
            os.kill(client.run(os.getpid)[killed[0]], 9)

    ours, theirs = bakery.fit(spread(loaves), progress=kill_half_way), bakery.fit(loaves)
    assert killed
    for node in bakery.nodes:
        np.testing.assert_allclose(ours.table(node), theirs.table(node), atol=2e-6)


def test_sequences_must_be_whole(umbrella: qbn.Model) -> None:
    days = pd.DataFrame({"who": [1, 1, 2, 2], "umbrella": [True, False, True, True]})
    smoothed: Any = umbrella.smooth(spread(days, 2), by="who")
    pd.testing.assert_frame_equal(smoothed.compute(), umbrella.smooth(days, by="who"))
    with pytest.raises(qbn.ModelError, match="two partitions"):
        umbrella.smooth(spread(days, 4), by="who")
