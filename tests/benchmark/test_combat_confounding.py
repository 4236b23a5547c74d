import numpy as np
import pandas as pd
import pytest

from bloodsig.errors import InputError
from bloodsig.models.combat import FrozenComBat


def test_the_refusal_of_a_confounded_covariate_shows_its_cross_table():
    x = np.random.default_rng(0).normal(size=(12, 5))
    batch, sex = ["p1"] * 3 + ["p2"] * 4 + ["p3"] * 5, ["F"] * 7 + ["M"] * 5
    with pytest.raises(InputError, match="'sex' is confounded with batch") as refusal:
        FrozenComBat().fit(x, batch=batch, covariates=pd.DataFrame({"sex": sex}))
    assert " ".join(str(refusal.value).split()).endswith("sex F M batch p1 3 0 p2 4 0 p3 0 5")
