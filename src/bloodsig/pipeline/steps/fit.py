"""Lock each model's signature on all rows, explain it, and give the verdict."""

from pathlib import Path

import pandas as pd

from bloodsig.cohorts.cohort import Cohort
from bloodsig.evaluation.explanation import explanation_tables
from bloodsig.evaluation.final import lock
from bloodsig.evaluation.nested import fit_final
from bloodsig.evaluation.scoring import Scorer, prediction_table
from bloodsig.evaluation.verdict import verdict
from bloodsig.pipeline.steps.folders import gather_tables, write_tables
from bloodsig.pipeline.steps.summarise import load_evidence
from bloodsig.study import Study


def fit(study: Study, plan: Path, cohort: Path, summary: Path, cells: Path, out: Path) -> None:
    data = Cohort.load(cohort)
    evidence, earlier = load_evidence(plan, data, summary), gather_tables([summary, cells])
    problem = evidence.problem
    whole, scorer = problem.all_rows(), Scorer(problem)
    (out / "signatures").mkdir()
    parts = []
    for model, is_lead in earlier["selectors"].set_index("model")["lead"].items():
        x = whole.train[:, evidence.panel(model)]
        fitted, answers = fit_final(problem, x, model), verdict(earlier, problem.settings, data.binary, model)
        overall = answers["detail"].iloc[0]
        signature = lock(study, data, evidence, whole, model, fitted, earlier["performance"], overall)
        signature.save(out / "signatures" / f"{model}.json")
        if is_lead:
            signature.save(out / "signature.json")
        in_sample = fitted.predict(x)[None]
        penalty = fitted.penalty.model_dump() if fitted.penalty else {}
        parts.append(
            explanation_tables(data, evidence, whole.train, model, fitted)
            | {
                "verdict": answers,
                "performance": scorer.performance(model, "in_sample", in_sample),
                "predictions": prediction_table(data, model, "in_sample", in_sample),
                "penalties": pd.DataFrame([penalty], columns=["alpha", "l1_ratio"], dtype=float).assign(
                    model=model
                ),
            }
        )
    write_tables(out, {name: pd.concat(part[name] for part in parts) for name in parts[0]}, data.name)
