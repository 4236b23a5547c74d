"""Time to death in two tumour cohorts, against scikit-survival's tuned Coxnet on the same folds."""

import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.preprocessing import StandardScaler
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

import bloodsig
from benchmarks.studies import row

DATA = Path(__file__).parents[2] / "shared" / "data" / "survival"
OUTCOME = {"time": "years", "event": "event"}


def tuned_coxnet(x: np.ndarray, y: np.ndarray) -> CoxnetSurvivalAnalysis:
    """As scikit-survival's guide tunes it, but over 20 penalties in place of 100."""
    path = CoxnetSurvivalAnalysis(l1_ratio=0.9, alpha_min_ratio=0.1, n_alphas=20).fit(x, y).alphas_
    search = GridSearchCV(
        CoxnetSurvivalAnalysis(l1_ratio=0.9),
        {"alphas": [[alpha] for alpha in path]},
        cv=KFold(5, shuffle=True, random_state=0),
        error_score=0.5,
    )
    return search.fit(x, y).best_estimator_


def coxnet_concordance(expression: pd.DataFrame, samples: pd.DataFrame, folds: pd.DataFrame) -> float:
    """Harrell's C within each test fold, averaged."""
    x, y, scores = expression.to_numpy(float), Surv.from_arrays(samples["event"], samples["years"]), []
    for _, fold in folds.groupby(["repeat", "fold"]):
        test = samples.index.isin(fold["sample"])
        scaler = StandardScaler().fit(x[~test])
        with warnings.catch_warnings(action="ignore"):  # the largest penalties keep no gene
            risk = tuned_coxnet(scaler.transform(x[~test]), y[~test]).predict(scaler.transform(x[test]))
        scores.append(concordance_index_censored(y[test]["event"], y[test]["time"], risk)[0])
    return float(np.mean(scores))


def compared(name: str) -> list[dict]:
    samples = pd.read_csv(DATA / f"{name}_samples.tsv", sep="\t", index_col=0)
    expression = pd.read_csv(DATA / f"{name}_expr.tsv.gz", sep="\t", index_col=0).T.loc[samples.index]
    start = time.process_time()
    results = bloodsig.discover(expression, samples, OUTCOME, scale="log2", permutations=0)
    ours, start = time.process_time() - start, time.process_time()
    theirs = coxnet_concordance(expression, samples, results.tables["folds"])
    seconds = time.process_time() - start
    nested = results.tables["performance"].query("model == 'lead_corrected' and metric == 'c_index'")
    c, genes = nested["value"].iloc[0], len(results.signature.features)
    return [
        row(f"{name}: nested C over Coxnet's", theirs, c, at_least=round(1 - 0.03 / theirs, 3)),
        row(f"{name}: genes over 30", 30, genes, at_most=1),
        row(f"{name}: CPU time without permutations over the nested Coxnet's", seconds, ours, at_most=1),
    ]


def measure() -> list[dict]:
    return [found for name in ("DBCD", "DLBCL") for found in compared(name)]
