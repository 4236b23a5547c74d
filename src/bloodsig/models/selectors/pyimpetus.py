"""`engine: pyimpetus`: PyImpetus's own search and scikit-learn's trees, on our splits."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from PyImpetus import PPIMBR
from sklearn.base import clone
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bloodsig.models.selectors.kernel import BlanketSplits


class _Search(PPIMBR):
    """PyImpetus draws splits that ignore the seed and the subjects, reseeds NumPy's global generator, and
    fails on a test split of one class. All of that is in the one method that is replaced here."""

    splits: BlanketSplits

    def _feature_importance(self, data: np.ndarray, y: np.ndarray, split: int) -> list[float]:
        rows, size, shuffle = (part[split] for part in self.splits)
        test, train, y = rows[:size], rows[size:], y.ravel()
        tree = clone(self.model).fit(data[train], y[train])
        shuffled = data[test]
        shuffled[:, 0] = shuffled[shuffle[:size], 0]
        losses = [
            log_loss(y[test], tree.predict_proba(part) @ tree.classes_, labels=[0, 1])
            if isinstance(tree, DecisionTreeClassifier)
            else mean_squared_error(y[test], tree.predict(part))
            for part in (data[test], shuffled)
        ]
        return [0.0, round(losses[1] - losses[0], 9)]  # only the difference is tested


def find_blankets(
    x: np.ndarray,
    y: np.ndarray,
    binary: bool,
    splits: BlanketSplits,
    thresholds: Sequence[float],
    rng: np.random.Generator,
) -> list[np.ndarray]:
    tree = (DecisionTreeClassifier if binary else DecisionTreeRegressor)(
        random_state=int(rng.integers(2**31))
    )
    table, chosen = pd.DataFrame(x), []
    for threshold in thresholds:
        search = _Search(tree, p_val_thresh=threshold, num_simul=len(splits[0]), n_jobs=1, verbose=0)
        search.splits = splits
        # `fit` would lose a blanket's last feature, and fail on an empty blanket.
        grown = search._grow(table, y)
        chosen.append(np.sort(search._shrink(table, y, grown)[0]) if grown else np.empty(0, np.int64))
    return chosen
