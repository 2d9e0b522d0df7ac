"""The classifier, as scikit-learn sees it."""

import numpy as np
import pandas as pd
from qbn.classifier import Classifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator


def test_it_passes_the_estimator_checks() -> None:
    results = check_estimator(Classifier(), on_fail=None, on_skip=None)
    assert [(each["check_name"], each["exception"]) for each in results if each["status"] == "failed"] == []


def test_it_takes_words_gaps_and_new_values_in_a_pipeline() -> None:
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"colour": random.choice(["red", "blue"], 300), "size": random.normal(size=300)})
    labels = np.where((frame.colour == "red") & (frame["size"] > -1), "ripe", "green")
    frame.loc[::9, "size"] = np.nan
    frame.loc[0, "colour"] = "mauve"
    assert cross_val_score(make_pipeline(Classifier()), frame, labels, cv=3, error_score="raise").min() > 0.9
