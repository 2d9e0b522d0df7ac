"""A predictor for scikit-learn's pipelines. Only this module needs scikit-learn."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from qbn.names import name_of
from qbn.tables import learn

_CELLS = {"dtype": None, "ensure_all_finite": "allow-nan"}


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`qbn.learn` with a target. It takes words and gaps as they are, and a value that it never saw as a gap."""

    def __init__(self, prior: float = 1, seed: int = 0, threads: int = 1) -> None:
        self.prior = prior
        self.seed = seed
        self.threads = threads

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _frame(self, cells: NDArray[Any]) -> pd.DataFrame:
        frame = pd.DataFrame(cells, columns=[f"x{i}" for i in range(cells.shape[1])]).infer_objects()
        words = frame.select_dtypes(exclude="number")
        return frame.assign(**{str(name): column.map(name_of, na_action="ignore") for name, column in words.items()})

    def fit(self, X: Any, y: Any) -> Self:
        """`model_` then has the nodes x0, x1 and so on, and y, whose state c0 is the first of `classes_`."""
        cells, labels = validate_data(self, X, y, **_CELLS)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        frame = self._frame(cells).assign(y=[f"c{code}" for code in codes])
        self.model_ = learn(frame, target="y", prior=self.prior, seed=self.seed, threads=self.threads)
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        frame = self._frame(validate_data(self, X, reset=False, **_CELLS))
        native = self.model_._native
        for name in map(str, frame.columns):
            if not native.passes_over(name) and not native.has_intervals(node := native.node(name)):
                seen = [value for value in frame[name].unique() if native.find_state(node, name_of(value)) is not None]
                frame[name] = frame[name].astype(object).where(frame[name].isin(seen), "")
        answer = self.model_.marginals(frame, only="y", threads=self.threads)
        return answer[[("y", f"c{code}") for code in range(len(self.classes_))]].to_numpy()

    def predict(self, X: Any) -> Any:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
