"""The main results as text that can go into a paper as it is."""

from collections.abc import Iterator

from bloodsig.evaluation.scoring import CORRECTED
from bloodsig.report.data import BEATS_CHANCE, Lead
from bloodsig.report.wording import cohorts, labels, numbers

_NAMED_GENES = 30
_AGAINST_CHANCE = {"yes": "better than chance", "no": "no better than chance"}
_FINDINGS = {  # for yes, no and unclear
    "Better than the covariates?": (
        "The panel predicted better than the covariates.",
        "The panel predicted no better than the covariates.",
        "The panel was not clearly better than the covariates.",
    ),
    "Stable?": (
        "The choice of genes was stable across folds.",
        "The choice of genes was not stable across folds.",
        "The folds could not show whether the choice of genes was stable.",
    ),
    "Independent of cell mix?": (
        "The panel added to the mix of cell types.",
        "Its signal was mostly the mix of cell types.",
        "Its signal could not be clearly told from the mix of cell types.",
    ),
}


def results_paragraphs(lead: Lead) -> list[str]:
    simulated = ["The data are simulated."] * lead.data.simulated
    return [" ".join([*simulated, *_discovery(lead)]), " ".join(_other_cohorts(lead))]


def panel_sentence(lead: Lead, name_genes: bool = False) -> str:
    cohort = f"{lead.cohort.name}, a cohort of {cohorts.cohort_size(lead.data, lead.cohort.name)}"
    subject, size = f"to predict {lead.outcome.name} in {cohort}", len(lead.panel)
    if not size:
        return f"{labels.model(lead.model)} found no feature {subject}."
    genes = f" ({', '.join(lead.panel['gene'])})" if name_genes and size <= _NAMED_GENES else ""
    features = f"{size:,} of {numbers.counted(lead.signature.measured_features, 'feature')}{genes}"
    if lead.given:
        return f"A given panel of {features} was fitted {subject}."
    return f"{labels.model(lead.model)} chose {features} {subject}."


def _score(lead: Lead, value: float, low: float, high: float) -> str:
    name = labels.metric(lead.metric)
    return f"{name} was {numbers.number(value)} (95% interval {numbers.span(low, high)})"


def _discovery(lead: Lead) -> Iterator[str]:
    yield panel_sentence(lead, name_genes=True)
    yield from cohorts.left_out(lead.data, lead.cohort.name)
    if not lead.own("selectors")["mean_fold_size"].any():
        yield "No training fold selected any feature, so nothing predicted better than chance."
        return
    row = lead.own("performance", estimate=lead.estimate, metric=lead.metric).iloc[0]
    answer = lead.answer(BEATS_CHANCE)
    against = _AGAINST_CHANCE.get(answer, "not shown to be better than chance")
    if answer == "not tested":
        against = "not tested against chance"
    else:
        test = lead.own("permutation").iloc[0]
        p = numbers.p_value(test["p_adjusted"])
        against += (
            f" (p {p if '<' in p else f'= {p}'}, {numbers.counted(test['permutations'], 'permutation')})"
        )
    design = "cross-validation" if lead.given else "nested cross-validation"
    yield f"In {design}, {_score(lead, row['value'], row['low'], row['high'])}, which was {against}."
    for value in lead.own("performance", estimate=CORRECTED, metric=lead.metric)["value"]:
        yield f"Corrected for choosing the best selector, it was {numbers.number(value)}."
    if lead.given:
        yield "This estimate is optimistic if these people had any part in choosing the panel."
    for row in lead.own("verdict", question=list(_FINDINGS)).itertuples() if not lead.failed else ():
        if row.answer != "not tested":
            yield _FINDINGS[row.question][["yes", "no", "unclear"].index(row.answer)]


def _other_cohorts(lead: Lead) -> Iterator[str]:
    for spec in lead.data.cohorts("validation"):
        verdicts = lead.data.table("external_verdict", cohort=spec.name, model=lead.model)
        if verdicts.empty or lead.panel.empty:
            yield f"No signature could be scored in {spec.name}."
            continue
        for _, row in verdicts.iterrows():
            used = cohorts.genes_used(lead, spec.name, name_missing=True)
            used += ", standardised within the cohort" * (row["way"] == "standardised")
            answer = cohorts.validation_answer(lead, row)
            against = _AGAINST_CHANCE.get(answer, "not clearly better than chance")
            yield (
                f"The signature was tested without refitting on {cohorts.scored_size(lead, row)} in "
                f"{spec.name}, using {used}: {_score(lead, row['value'], row['low'], row['high'])}"
                + (f". {cohorts.MAY_BE_LUCK}" if answer == "unclear" else f", {against}.")
            )
        yield from cohorts.left_out(lead.data, spec.name)
    for spec in lead.data.cohorts("replication"):
        answer, detail = cohorts.replication(lead, spec.name)
        yield f"Replication could not be tested in {spec.name}." if answer == "not tested" else detail
