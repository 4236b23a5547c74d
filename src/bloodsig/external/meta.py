"""Summaries over cohorts: of replications, external scores and paired differences."""

import numpy as np
import pandas as pd
import scipy

from bloodsig.cohorts.cohort_set import CohortSet
from bloodsig.external.contest import Contest
from bloodsig.external.terms import NAMES
from bloodsig.outcomes.metrics import Z
from bloodsig.outcomes.random_effects import combine_effects
from bloodsig.results.result_tables import ResultTables
from bloodsig.stats.basic import adjust, fisher_z
from bloodsig.study import Study


def pool_cohorts(study: Study, cohorts: CohortSet, assessed: ResultTables) -> ResultTables:
    results = ResultTables("meta")
    scores = assessed["_scores"] if "_scores" in assessed else pd.DataFrame({"cohort": []})
    scores = scores[scores["cohort"].isin([cohort.name for cohort in study.ranked_cohorts])]
    if len(scores):
        trained = [
            cohort.name for cohort in study.discovery_cohorts
        ]  # no other cohort still has their people
        others = _independent(cohorts, set(scores["cohort"]) - set(trained), results.about("published"))
        Contest(study, cohorts, assessed, scores, [*trained, *others]).add_tables(results)
    if not study.discovery_cohorts:
        return results
    replication = assessed["replication"] if "replication" in assessed else pd.DataFrame({"cohort": []})
    independent = _independent(cohorts, set(replication["cohort"]), results)
    pooled = (
        forest(pd.concat(replication[replication["cohort"] == name] for name in independent))
        if independent
        else pd.DataFrame()
    )
    results.add_rows({"meta": pooled})
    if pooled.empty:
        results.say("not_run", "A summary needs a gene that two other cohorts tested.")
    return results


def _independent(cohorts: CohortSet, names: set[str], results: ResultTables) -> list[str]:
    """Of cohorts that share people, the largest. No one may count twice."""
    numbered = CohortSet([cohort for cohort in cohorts if cohort.name in names]).people()
    people = {name: set(numbers.values()) for name, numbers in numbered.items()}
    kept, seen = [], set[int]()
    for name in sorted(people, key=lambda name: (-len(people[name]), name)):
        if twice := len(people[name] & seen):
            message = f"Left out of the summary: {twice} of its people are in a cohort already pooled."
            results.about(results.step, name).say("warning", message)
        else:
            kept.append(name)
            seen |= people[name]
    return kept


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
        variance = rows["z_variance"].to_numpy(float)
        summary, weights = random_effects(fisher_z(cohorts["rho"].to_numpy(float)), variance)
        pooled = cohorts.head(1).assign(cohort="", pooled=True, people=cohorts["people"].sum(), **summary)
        parts += [cohorts.assign(weight=weights), pooled.assign(weight=1.0)]
    if not parts:
        return pd.DataFrame()
    table = pd.concat(parts, ignore_index=True)
    table["p_adjusted"] = table[table["pooled"]].groupby("kind")["p_value"].transform(adjust)
    return table


def random_effects(z: np.ndarray, variance: np.ndarray) -> tuple[dict[str, float], np.ndarray]:
    """The summary of Fisher's z values, as a correlation, and each cohort's share.

    `low`, `high` and `p_value` are Hartung and Knapp's. DerSimonian and Laird's narrower ones are `dl_`.
    """
    pooled, freedom = combine_effects(z, variance), len(z) - 1
    q = (z - np.average(z, weights=1 / variance)) ** 2 @ (1 / variance)
    error = (1 / (variance + pooled.tau2)).sum() ** -0.5
    low, high = np.tanh([pooled.low, pooled.high])
    summary = {
        **{"rho": np.tanh(pooled.value), "low": low, "high": high, "p_value": pooled.p_value},
        "dl_low": np.tanh(pooled.value - Z * error),
        "dl_high": np.tanh(pooled.value + Z * error),
        "dl_p_value": 2 * scipy.stats.norm.sf(abs(pooled.value) / error),
        "cohorts": len(z),
        "tau2": pooled.tau2,
        "i2": max(0.0, 1 - freedom / q) if q else 0.0,
        "q": q,
        "q_p_value": scipy.stats.chi2.sf(q, freedom),
    }
    return summary, pooled.shares
