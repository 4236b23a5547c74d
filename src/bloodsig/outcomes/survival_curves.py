"""Kaplan-Meier curves by risk group, and the check of proportional hazards."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri

from bloodsig.outcomes.base import Penalties
from bloodsig.outcomes.metrics import ALPHA
from bloodsig.outcomes.newton import newton_path

GROUPS = ("low", "middle", "high")


def each_person_once(y: np.ndarray, runs: np.ndarray, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The outcome and predictions (repeats by samples by columns) of each person's first draw, which has
    their longest follow-up. Several samples of that draw are averaged."""
    person = np.unique(people, return_inverse=True)[1]
    order = np.lexsort((y[:, 1], y[:, 0], person))
    last = np.r_[np.diff(person[order]) > 0, True]
    first = y[order[last]]
    kept = (y == first[person]).all(axis=1)
    totals = np.zeros((len(runs), len(first), runs.shape[2]))
    for total, run in zip(totals, runs, strict=True):
        np.add.at(total, person[kept], run[kept])
    return first, totals / np.bincount(person[kept])[:, None]


def by_risk_group(y: np.ndarray, group: np.ndarray) -> pd.DataFrame:
    """A row at time 0 and at each time in each group, with Greenwood's interval on the log-log scale."""
    parts = []
    for number in np.unique(group):
        time, event = y[group == number].T
        times, place = np.unique(np.r_[0, time], return_inverse=True)
        events, leaving = (np.bincount(place[1:], w, len(times)) for w in (event, np.ones(len(time))))
        at_risk = leaving[::-1].cumsum()[::-1]
        surviving = (1 - events / at_risk).cumprod()
        with np.errstate(divide="ignore", invalid="ignore"):
            error = np.sqrt((events / (at_risk * (at_risk - events))).cumsum()) / -np.log(surviving)
            spread = np.exp(-ndtri(ALPHA / 2) * error)
            bounds = {"low": surviving**spread, "high": surviving ** (1 / spread)}
        counts = {"at_risk": at_risk, "events": events, "censored": leaving - events}
        curve = {"group": GROUPS[int(number) - 1], "time": times} | {
            k: v.astype(int) for k, v in counts.items()
        }
        parts.append(pd.DataFrame(curve | {"survival": surviving} | bounds))
    return pd.concat(parts, ignore_index=True)


def proportional_hazards(y: np.ndarray, scores: np.ndarray) -> pd.DataFrame:
    """The hazard ratio per SD of the score, and Grambsch and Therneau's (1994) test that it is the same at
    all times. `scores` may have a row for each repeat: their log ratios and test statistics are averaged,
    and the variance between them widens the interval."""
    columns = ["hazard_ratio", "low", "high", "trend", "chi2", "p_value", "events"]
    runs = [run for run in np.atleast_2d(scores) if np.ptp(run)]
    if not runs or len(np.unique(y[y[:, 1] > 0, 0])) < 3:
        return pd.DataFrame(columns=columns)
    betas, variances, trends = np.transpose([_cox_fit(y, run) for run in runs])
    beta, chi2 = betas.mean(), trends.mean() ** 2
    error = np.sqrt(variances.mean() + betas.var())
    ratio = np.exp(np.minimum(beta + np.array([0, 1, -1]) * ndtri(ALPHA / 2) * error, 500))
    trend = "grows" if trends.mean() * beta > 0 else "fades"
    return pd.DataFrame([[*ratio, trend, chi2, chdtrc(1, chi2), int(y[:, 1].sum())]], columns=columns)


def _cox_fit(y: np.ndarray, score: np.ndarray) -> tuple[float, float, float]:
    """The log hazard ratio, its variance, and the z of Schoenfeld's residuals' trend in the times' ranks."""
    from bloodsig.outcomes.cox import partial_likelihood  # numba is slow to import

    time, event = y[:, 0], np.flatnonzero(y[:, 1])
    z = (score - score.mean()) / score.std()
    likelihood = partial_likelihood(z[:, None], y, np.zeros(len(y), int))
    (beta,) = newton_path(likelihood, np.zeros(1), Penalties(*np.zeros((3, 1))), 1e-9)
    variance = 1 / (len(y) * likelihood(beta)[2].item())
    risk = np.exp(beta * z - (beta * z).max()) * (time >= time[event, None])
    residuals = z[event] - risk @ z / np.maximum(risk.sum(axis=1), 1e-300)
    rank = pd.Series(time[event]).rank().to_numpy() - (len(event) + 1) / 2
    return beta.item(), variance, rank @ residuals * np.sqrt(len(event) * variance / (rank @ rank))
