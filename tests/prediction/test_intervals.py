import numpy as np
from discovery import discover
from other_cohorts import planted

from bloodsig.signature import Signature


def test_90_percent_intervals_cover_fresh_people(tmp_path):
    fresh, covered = planted("new", n=1000), []
    for seed in range(12):
        settings = {"selectors": ["forward"], "repeats": 1, "permutations": 0, "learning_curve": False}
        discover(planted("train", n=96, seed=seed), tmp_path / str(seed), **settings)
        results = Signature.load(tmp_path / f"{seed}/fit/signature.json").assess(fresh.expression).results
        covered.append(fresh.design["outcome"].between(results["low"], results["high"]).mean())
    assert 0.87 <= np.mean(covered) <= 0.94
