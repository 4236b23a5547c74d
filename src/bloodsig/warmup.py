"""`python -m bloodsig.warmup`: compile every kernel into numba's cache, so that no run has to."""

import numpy as np

from bloodsig.models.elastic_net import fit_elastic_net
from bloodsig.models.selectors.registry import SELECTORS
from bloodsig.outcomes.continuous import NUMBER
from bloodsig.outcomes.labels import Labels
from bloodsig.outcomes.survival import Survival
from bloodsig.study import Discovery, OutcomeSpec


def warm_up() -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(30, 40)).astype(np.float32)
    labels = Labels(x[:, 0].astype(float), NUMBER, np.arange(len(x)))
    for select in SELECTORS.values():
        select(x, labels, rng, Discovery(), 0.01)
    fit_elastic_net(x[:, :3], labels, rng)
    times = Survival(OutcomeSpec(time="time", event="event", horizon=1))
    fit_elastic_net(x[:, :3], Labels(np.c_[np.exp(labels.y), x[:, 1] > 0], times, labels.subjects), rng)


if __name__ == "__main__":
    warm_up()
