"""Time to death in two tumour cohorts, against scikit-survival's tuned Coxnet on the same folds."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold
from sklearn.preprocessing import StandardScaler
from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

import bloodsig
from benchmarks.studies import row

DATA = Path(__file__).parents[2] / "shared" / "data" / "survival"
OUTCOME = {"time": "years", "event": "event"}


def concordance(y: np.ndarray, risk: np.ndarray) -> float:
    return concordance_index_censored(y["event"], y["time"], risk)[0]


def tuned_coxnet(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    """The risk of `new`, at the best of 30 penalties in five inner folds. Each fold fits one whole path."""
    whole = CoxnetSurvivalAnalysis(l1_ratio=0.9, alpha_min_ratio=0.1, n_alphas=30).fit(x, y)
    scores = np.zeros(len(whole.alphas_))
    for train, test in KFold(5, shuffle=True, random_state=0).split(x):
        path = CoxnetSurvivalAnalysis(l1_ratio=0.9, alphas=whole.alphas_).fit(x[train], y[train])
        scores += [concordance(y[test], path.predict(x[test], alpha)) for alpha in whole.alphas_]
    return whole.predict(new, whole.alphas_[scores.argmax()])


def coxnet_concordance(expression: pd.DataFrame, samples: pd.DataFrame, folds: pd.DataFrame) -> float:
    """As bloodsig scores itself: each repeat's centred out-of-fold scores together, averaged over repeats."""
    x, y, scores = expression.to_numpy(float), Surv.from_arrays(samples["event"], samples["years"]), []
    for _, repeat in folds.groupby("repeat"):
        risk = np.empty(len(y))
        for _, fold in repeat.groupby("fold"):
            test = samples.index.isin(fold["sample"])
            scaler = StandardScaler().fit(x[~test])
            risk[test] = tuned_coxnet(scaler.transform(x[~test]), y[~test], scaler.transform(x[test]))
        scores.append(concordance(y, risk))
    return float(np.mean(scores))


def compared(name: str) -> list[dict]:
    samples = pd.read_csv(DATA / f"{name}_samples.tsv", sep="\t", index_col=0)
    expression = pd.read_csv(DATA / f"{name}_expr.tsv.gz", sep="\t", index_col=0).T.loc[samples.index]
    # Imports and compiled kernels are loaded before the clock starts, as scikit-survival's are.
    bloodsig.discover(
        expression.iloc[:, :20], samples, OUTCOME, scale="log2", permutations=0, repeats=1, folds=2
    )
    start = time.process_time()
    results = bloodsig.discover(expression, samples, OUTCOME, scale="log2", permutations=0)
    ours, start = time.process_time() - start, time.process_time()
    theirs = coxnet_concordance(expression, samples, results.tables["folds"])
    seconds = time.process_time() - start
    nested = results.tables["performance"].query("estimate == 'lead_corrected' and metric == 'concordance'")
    c, genes = nested["value"].iloc[0], len(results.signature.features)
    return [
        row(f"{name}: nested C over Coxnet's", theirs, c, at_least=round(1 - 0.03 / theirs, 3)),
        row(f"{name}: genes over 30", 30, genes, at_most=1),
        row(f"{name}: CPU time without permutations over the nested Coxnet's", seconds, ours, at_most=1),
    ]


def measure() -> list[dict]:
    return [found for name in ("DBCD", "DLBCL") for found in compared(name)]
