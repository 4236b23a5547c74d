"""The main results as text that can go into a paper as it is."""

from collections.abc import Iterator

import pandas as pd

from bloodsig.report.lead import Lead
from bloodsig.report.published_scores import against_lead
from bloodsig.report.scores import in_these_cohorts
from bloodsig.report.sentences import cohorts
from bloodsig.report.sentences.decisions import calls, missed_target
from bloodsig.report.wording import display, numbers
from bloodsig.results.checks import Check
from bloodsig.table_codes import BEST_GENE

_NAMED_GENES = 30
_AGAINST_CHANCE = {"yes": "better than chance", "no": "no better than chance"}
_FINDINGS = {  # for yes, no and unclear
    Check.COVARIATES: (
        "The panel predicted better than the covariates.",
        "The panel predicted no better than the covariates.",
        "The panel was not clearly better than the covariates.",
    ),
    Check.STABILITY: (
        "The choice of genes was stable across folds.",
        "The choice of genes was not stable across folds.",
        "The folds could not show whether the choice of genes was stable.",
    ),
    Check.TECHNICAL: (
        "Technical differences that move a whole sample did not explain the signal.",
        "The panel followed a technical difference between the samples, and not particular genes.",
        "A technical difference between the samples may explain the signal.",
    ),
    Check.CELL_MIX: (
        "The panel added to the mix of cell types.",
        "Its signal was mostly the mix of cell types.",
        "Its signal could not be clearly told from the mix of cell types.",
    ),
}


def results_paragraphs(lead: Lead) -> list[str]:
    simulated = ["The data are simulated."] * lead.data.simulated
    return [" ".join([*simulated, *_discovery(lead)]), " ".join(_other_cohorts(lead))]


def panel_sentence(lead: Lead, name_genes: bool = False) -> str:
    cohort = f"{cohorts.discovery_size(lead)} from {lead.discovery_name}"
    cohort += f", adjusting for {lead.adjusted_for}" * bool(lead.adjusted_for)
    subject, size = f"to predict {lead.outcome.name} in {cohort}", len(lead.panel)
    if not size:
        return f"{display.model(lead.model)} found no feature {subject}."
    genes = f" ({', '.join(lead.panel['gene'])})" if name_genes and size <= _NAMED_GENES else ""
    features = f"{size:,} of {numbers.counted(lead.signature.measured_features, 'feature')}{genes}"
    if lead.signature.cohorts or lead.settings.candidates:  # each platform, or the list, has its own number
        features = f"{numbers.counted(size, 'feature')}{genes}"
    if lead.given:
        return f"A given panel of {features} was fitted {subject}."
    return f"{display.model(lead.model)} chose {features} {subject}."


def against_best_gene(lead: Lead) -> tuple[str, str] | None:
    """The answer to "better than one gene?", and the evidence. None if there was no such comparison."""
    rows = lead.model_rows("comparisons", baseline=BEST_GENE, metric=lead.metric)
    if rows.empty:
        return None
    row, alone = in_these_cohorts(rows).iloc[0], lead.scores(model=BEST_GENE)["value"].iloc[0]
    low, high = row["low"], row["high"]
    answer = "no" if high < 0 else "yes" if low > 0 and not lead.failed else "not shown"
    finding = {"yes": "beat", "no": "did worse than", "not shown": "was not shown to beat"}[answer]
    return answer, (
        f"The panel {finding} the best single gene, chosen in each fold, whose {lead.metric_name} was "
        f"{numbers.number(alone)}. The panel's minus the gene's was "
        f"{numbers.with_interval(row['difference'], low, high, signed=True)}{lead.design.here}."
    )


def _score(lead: Lead, row: pd.Series) -> str:
    return f"{lead.metric_name} was {numbers.with_interval(row['value'], row['low'], row['high'])}"


def _discovery(lead: Lead) -> Iterator[str]:
    yield panel_sentence(lead, name_genes=True)
    for cohort in lead.cohort_names:
        yield from cohorts.left_out(lead.data, cohort)
    if lead.model_rows("selectors")["mean_fold_size"].any():
        yield from _estimate(lead)
    else:
        yield "No training fold selected any feature, so no gene predicted better than chance."
    yield from filter(None, [ruled_out(lead)])
    for check, findings in _FINDINGS.items():
        answer = lead.answer(check)
        if answer != "not tested" and (not lead.failed or (check, answer) == (Check.TECHNICAL, "no")):
            yield findings[["yes", "no", "unclear"].index(answer)]
    if not lead.failed and (one_gene := against_best_gene(lead)):
        yield one_gene[1]
    yield from calls(lead, lead.cohort_names)


def _estimate(lead: Lead) -> Iterator[str]:
    row = lead.headline
    answer = lead.answer(Check.CHANCE)
    against = _AGAINST_CHANCE.get(answer, "not shown to be better than chance")
    if answer == "not tested":
        against = "not tested against chance"
    else:
        test = lead.model_rows("permutation").iloc[0]
        p = numbers.p_value(test["p_adjusted"])
        against += (
            f" (p {p if '<' in p else f'= {p}'}, {numbers.counted(test['permutations'], 'permutation')})"
        )
    score = f"In {lead.design_name}, {lead.design.score_prefix}{_score(lead, row)}"
    added = cohorts.gain(lead, lead.cohort)
    yield f"{score}{f', and {added}' * bool(added)}, which was {against}."
    for value in lead.corrected["value"]:
        yield f"Corrected for the choice among selectors, {lead.metric_name} was {numbers.number(value)}."
    for pooled in lead.pooled.itertuples():
        yield f"In these cohorts alone, its interval was {numbers.span(pooled.here_low, pooled.here_high)}."
        yield (
            "The 95% prediction interval for a next cohort was "
            f"{numbers.span(pooled.next_low, pooled.next_high)}."
        )
    if lead.given:
        yield "This estimate is optimistic if these people had any part in choosing the panel."


def _other_cohorts(lead: Lead) -> Iterator[str]:
    for spec in lead.data.cohorts("validation"):
        verdicts = lead.data.table("external_verdict", cohort=spec.name, model=lead.model)
        if verdicts.empty or lead.panel.empty:
            yield f"No signature could be scored in {spec.name}."
            continue
        for _, row in verdicts.iterrows():
            used = cohorts.genes_used(lead, spec.name, name_missing=True)
            used += cohorts.ADAPTED * (row["way"] == "adapted")
            answer, added = cohorts.validation_answer(lead, row), cohorts.gain(lead, spec.name)
            against = _AGAINST_CHANCE.get(answer, "not clearly better than chance")
            ending = f", and {added}." if added else "." if lead.adjusted_for else f", {against}."
            yield (
                f"The signature was tested without refitting on {cohorts.scored_size(lead, row)} in "
                f"{spec.name}, using {used}: {_score(lead, cohorts.external_score(lead, spec.name))}"
                + (f". {cohorts.chance_caveat(lead)}" if answer == "unclear" else ending)
            )
        yield from calls(lead, [spec.name])
        yield from cohorts.left_out(lead.data, spec.name)
    yield from filter(None, [missed_target(lead)])
    if lead.data.study.compare:
        yield against_lead(lead)[1]
    for spec in lead.data.cohorts("replication"):
        answer, detail = cohorts.replication(lead, spec.name)
        yield f"Replication could not be tested in {spec.name}." if answer == "not tested" else detail


def effect_name(lead: Lead) -> str:
    """The metric in which effects were planted."""
    return lead.outcome.label(lead.outcome.primary)


def ruled_out(lead: Lead) -> str:
    """Empty without a power analysis, or where the panel beat chance."""
    rows = lead.table("power")
    if rows.empty or lead.answer(Check.CHANCE) != "no":
        return ""
    sentences = []
    for genes, size_rows in rows[rows["people"] == rows["people"].max()].groupby("genes"):
        out, open_ = (
            numbers.numbers(size_rows.loc[size_rows["ruled_out"] == flag, "effect"], 2)
            for flag in (True, False)
        )
        signal = f"For a signal in {numbers.counted(genes, 'gene')}, this result"
        if out:
            rest = f", but not {display.listed(open_, 'or')}" if open_ else ""
            sentences.append(
                f"{signal} rules out a true {effect_name(lead)} of {display.listed(out, 'or')}{rest}."
            )
        else:
            sentences.append(f"{signal} does not rule out even a true {effect_name(lead)} of {open_[-1]}.")
    return " ".join(sentences)
