"""Random-effects summaries of replications in several cohorts."""

import numpy as np
import pandas as pd
from scipy import stats

from bloodsig.analyses.statistics import SPEARMAN_VARIANCE, Z, adjust, fisher_z
from bloodsig.analyses.terms import NAMES
from bloodsig.outcomes.metrics import ALPHA


def forest(replication: pd.DataFrame) -> pd.DataFrame:
    """For each term that two or more cohorts tested: a row for each cohort, then the pooled row.

    Correlations are turned so that positive means agreement with the signature, whatever each label's way.
    """
    tested = replication[replication["rho"].notna() & (replication["expected_sign"] != 0)]
    parts = []
    for _, rows in tested.groupby(NAMES, sort=False):
        if len(rows) < 2:
            continue
        sign = rows["expected_sign"]
        bounds = np.sort(rows[["low", "high"]].mul(sign, axis=0), axis=1)
        cohorts = rows[["cohort", "model", *NAMES, "people", "p_value"]].assign(
            pooled=False, rho=rows["rho"] * sign, low=bounds[:, 0], high=bounds[:, 1]
        )
        variance = SPEARMAN_VARIANCE / (cohorts["people"].to_numpy(float) - 3)
        summary, weights = random_effects(fisher_z(cohorts["rho"].to_numpy(float)), variance)
        pooled = cohorts.head(1).assign(cohort="", pooled=True, people=cohorts["people"].sum(), **summary)
        parts += [cohorts.assign(weight=weights), pooled.assign(weight=1.0)]
    if not parts:
        return pd.DataFrame()
    table = pd.concat(parts, ignore_index=True)
    table["p_adjusted"] = table[table["pooled"]].groupby("kind")["p_value"].transform(adjust)
    return table


def random_effects(z: np.ndarray, variance: np.ndarray) -> tuple[dict[str, float], np.ndarray]:
    """DerSimonian and Laird's summary of Fisher's z values, as a correlation, and each cohort's share."""
    fixed, freedom = 1 / variance, len(z) - 1
    q = fixed @ (z - np.average(z, weights=fixed)) ** 2
    tau2 = max(0.0, (q - freedom) / (fixed.sum() - fixed @ fixed / fixed.sum()))
    weights = 1 / (variance + tau2)
    mean, error = np.average(z, weights=weights), weights.sum() ** -0.5
    # Hartung and Knapp allow for tau2 being estimated; the floor stops like results from narrowing it.
    cautious = stats.t.isf(ALPHA / 2, freedom) * error * max(1, weights @ (z - mean) ** 2 / freedom) ** 0.5
    summary = {
        "rho": np.tanh(mean),
        "low": np.tanh(mean - Z * error),
        "high": np.tanh(mean + Z * error),
        "p_value": 2 * stats.norm.sf(abs(mean) / error),
        "hk_low": np.tanh(mean - cautious),
        "hk_high": np.tanh(mean + cautious),
        "cohorts": len(z),
        "tau2": tau2,
        "i2": max(0.0, 1 - freedom / q) if q else 0.0,
        "q": q,
        "q_p_value": stats.chi2.sf(q, freedom),
    }
    return summary, weights / weights.sum()
