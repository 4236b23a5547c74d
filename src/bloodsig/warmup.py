"""`python -m bloodsig.warmup`: compile every kernel into numba's cache, so that no run has to."""

import numpy as np

from bloodsig.evaluation.elastic_net import fit_elastic_net
from bloodsig.selection.blanket import consensus
from bloodsig.selection.resampling import Labels
from bloodsig.selection.stability import stability


def warm_up() -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(30, 40)).astype(np.float32)
    labels = Labels(x[:, 0].astype(float), binary=False, subjects=np.arange(len(x)))
    consensus(x, labels, rng)
    stability(x, labels, rng)
    fit_elastic_net(x[:, :3], labels, rng)


if __name__ == "__main__":
    warm_up()
