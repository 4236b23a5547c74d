"""`python -m bloodsig.warmup`: compile every kernel into numba's cache, so that no run has to."""

import numpy as np

from bloodsig.models.elastic_net import fit_elastic_net
from bloodsig.models.selectors.blanket import consensus
from bloodsig.models.selectors.stability import stability
from bloodsig.outcomes.resampling import Labels


def warm_up() -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(30, 40)).astype(np.float32)
    labels = Labels(x[:, 0].astype(float), binary=False, subjects=np.arange(len(x)))
    consensus(x, labels, rng)
    stability(x, labels, rng)
    fit_elastic_net(x[:, :3], labels, rng)


if __name__ == "__main__":
    warm_up()
