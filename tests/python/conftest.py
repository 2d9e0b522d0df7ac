from pathlib import Path

import pandas as pd
import pytest
import qbn

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def lawn() -> qbn.Model:
    return qbn.load(EXAMPLES / "sprinkler.qbn")


@pytest.fixture
def umbrella() -> qbn.Model:
    return qbn.load(EXAMPLES / "umbrella.dbn")


@pytest.fixture
def bakery() -> qbn.Model:
    return qbn.load(EXAMPLES / "bakery.qbn")


@pytest.fixture
def loaves() -> pd.DataFrame:
    return pd.read_csv(EXAMPLES / "bakery.csv")
