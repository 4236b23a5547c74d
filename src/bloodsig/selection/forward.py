"""Forward selection on partial correlations, stopped by the extended BIC (Chen and Chen 2008)."""

import numpy as np

from bloodsig.selection.resampling import Labels
from bloodsig.selection.result import Selection
from bloodsig.selection.screen import screen

MAX_FEATURES = 30


def forward(x: np.ndarray, labels: Labels, *, keep: int | None = 2000) -> Selection:
    """Add the feature that most reduces the squared error, for as long as the criterion falls.

    The criterion counts people, not samples, and every feature of `x`, not only those that pass the screen.
    """
    (columns,) = screen(x, labels.y, np.ones((1, len(x)), bool), keep)
    z = x[:, columns].astype(float)
    z -= z.mean(axis=0)
    spent = 1e-8 * np.einsum("ij,ij->j", z, z)  # a column with less left is a mix of those chosen
    residual, people = labels.y - labels.y.mean(), labels.people
    explained = 1e-12 * (residual @ residual)
    chosen: list[int] = []
    while len(chosen) < min(MAX_FEATURES, people // 4, len(columns)) and residual @ residual > explained:
        length = np.einsum("ij,ij->j", z, z)
        gains = np.divide((residual @ z) ** 2, length, out=np.zeros_like(length), where=length > spent)
        best = int(gains.argmax())
        price = np.log(people) + 2 * np.log(max(1, (x.shape[1] - len(chosen)) / (len(chosen) + 1)))
        if 1 - gains[best] / (residual @ residual) >= np.exp(-price / people):
            break
        chosen.append(best)
        unit = z[:, best] / np.sqrt(length[best])
        residual = residual - unit * (unit @ residual)
        z -= np.outer(unit, unit @ z)
    return Selection(np.sort(columns[chosen]))
