"""`python -m bloodsig.warmup`: compile every kernel into numba's cache, so that no run has to."""

import numpy as np

from bloodsig.models.elastic_net import fit_elastic_net
from bloodsig.models.selectors.registry import SELECTORS
from bloodsig.outcomes import outcome_of
from bloodsig.outcomes.continuous import NUMBER
from bloodsig.outcomes.labels import Labels
from bloodsig.study import Discovery, OutcomeSpec


def warm_up() -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(30, 40)).astype(np.float32)
    labels = Labels(x[:, 0].astype(float), NUMBER, np.arange(len(x)))
    for select in SELECTORS.values():
        select(x, labels, rng, Discovery(), 0.01)
    above = (x[:, 1] > 0) * 1.0
    for spec, y in (
        (NUMBER.spec, labels.y),
        (OutcomeSpec(column="stage", order=["early", "late"]), above),
        (OutcomeSpec(time="time", event="event", horizon=1), np.c_[np.exp(labels.y), above]),
    ):
        fit_elastic_net(x[:, :3], Labels(y, outcome_of(spec), labels.subjects), rng)


if __name__ == "__main__":
    warm_up()
