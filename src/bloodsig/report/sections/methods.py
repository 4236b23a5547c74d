"""The methods, written from the study's settings and from the tables of the steps that ran."""

from collections.abc import Iterator

from bloodsig.evaluation.bootstrap import DRAWS
from bloodsig.report import labels, numbers
from bloodsig.report.blocks import Block, Chart, References, Section, Text
from bloodsig.report.citations import Citations
from bloodsig.report.drawing import GREY, PALE, WIDTH, fit, sheet
from bloodsig.report.results import Lead, Results
from bloodsig.report.sections import methods_discovery
from bloodsig.report.sections.benchmark_findings import FAMILIES
from bloodsig.study import Benchmark

_SCALES = {"counts": "Counts became log2(CPM + 1)", "linear": "Linear values became log2(max(x, 0) + 1)"}
_RANKINGS = {
    "var": "variance",
    "de_ttest": "absolute Welch t",
    "agora_only": "variance within the gene list",
    "de_agora_intersection": "absolute Welch t within the gene list",
}


def section(results: Results) -> Section:
    cite, lead = Citations(), results.lead
    paragraphs = [_data(results)]
    if lead:
        paragraphs += [*methods_discovery.paragraphs(lead, cite), _other_cohorts(lead, cite)]
    if results.study.benchmark and len(results.table("benchmark")):
        paragraphs.append(_benchmark(results, results.study.benchmark, cite))
    blocks: list[Block] = [_flow(lead)] if lead else []
    blocks += [Text(" ".join(sentences)) for sentences in paragraphs]
    return Section("methods", "Methods", [*blocks, References(cite.works)])


def _data(results: Results) -> Iterator[str]:
    if results.simulated:
        yield "The data are simulated."
    yield (
        f"The analysis used bloodsig {results.provenance['versions']['bloodsig']}, with seed "
        f"{results.study.seed}."
    )
    for row in results.lead.table("cohorts").itertuples() if results.lead else ():
        yield (
            f"The discovery cohort, {row.cohort}, had {row.samples:,} samples from {row.people:,} people and "
            f"{numbers.counted(row.features, 'feature')}."
        )
    for scale, change in _SCALES.items():
        if len(cohorts := results.table("cohorts", scale=scale)):
            yield f"{change} in {labels.listed(cohorts['cohort'])}."


def _other_cohorts(lead: Lead, cite: Citations) -> Iterator[str]:
    results = lead.results
    if len(validated := results.table("external_verdict", model=lead.model)):
        yield f"The signature was applied without refitting to {labels.listed(validated['cohort'])}."
    if len(standardised := results.table("transfer", model=lead.model, way="standardised", scored=True)):
        cohorts = labels.listed(standardised["cohort"].unique())
        yield f"In {cohorts}, each gene was standardised within the cohort, without its labels."
    if len(published := results.table("performance", model="published")):
        yield (
            "The panel's given coefficients were scored without refitting on standardised expression in "
            f"{labels.listed(published['cohort'].unique())}."
        )
    if len(replicated := results.table("replication")):
        yield (
            f"In {labels.listed(replicated['cohort'].unique())}, each gene and the composite score (the sum "
            "of coefficient times standardised expression) were tested against the cohort's label by "
            f"Spearman correlation, with Benjamini-Hochberg adjustment across genes {cite('benjamini')}."
        )
    if len(validated) or len(replicated):
        yield "Anyone found to be in the discovery cohort as well was first removed."
    if len(results.table("meta")):
        yield f"Correlations were pooled by random effects on Fisher's z {cite('dersimonian')}."
    if len(markers := results.table("biomarkers")):
        yield (
            f"Associations with {labels.listed(markers['marker'].unique())} were tested by Spearman "
            f"correlation, with Benjamini-Hochberg adjustment {cite('benjamini')} and power from Fisher's z."
        )
    if len(lead.table("biomarkers")):
        yield "In the discovery cohort, the composite score for these tests was the out-of-fold prediction."


def _benchmark(results: Results, settings: Benchmark, cite: Citations) -> Iterator[str]:
    scores = results.table("benchmark")
    rankings = labels.listed(_RANKINGS[mode] for mode in scores["feature_mode"].unique())
    yield (
        f"The cross-cohort benchmark {'followed' if settings.paper else 'extended'} Pranjal's protocol "
        f"{cite('pranjal')} for each ordered pair of {labels.listed(settings.cohorts)}. The target's people "
        f"were split {numbers.times(settings.splits)}, stratified by class, with "
        f"{settings.test_fraction:.0%} held out. Class-balanced L2 logistic regression used the top "
        f"{labels.listed(f'{size:,}' for size in settings.sizes)} features, ranked in turn by {rankings}."
    )
    if settings.paper:
        yield "Every arm ranked features on the target's training samples."
    else:
        yield (
            "Features were ranked on the target's training samples, or on the source for the source-only arm."
        )
        yield (
            f"Frozen ComBat {cite('johnson')} was estimated on training samples and applied to each test "
            "sample alone."
        )
    yield (
        f"Transductive ComBat {cite('johnson')} also saw the test samples' values, and is for sensitivity "
        "only."
    )
    if len(results.table("benchmark", design="leave_one_cohort_out")):
        yield "Each cohort was also predicted from all the others."
    yield (
        f"Intervals and paired differences came from {DRAWS:,} bootstrap draws of the target's people "
        f"{cite('efron')}, with Benjamini-Hochberg adjustment {cite('benjamini')}."
    )
    if settings.permutations:
        yield (
            f"The null permuted the first split's training labels {settings.permutations:,} times, "
            f"{'without reselecting' if settings.paper else 'reselecting'} features."
        )
    if settings.families:
        yield f"Model families compared: {labels.listed(FAMILIES[family] for family in settings.families)}."


def _flow(lead: Lead) -> Chart:
    settings, signature = lead.settings, lead.signature
    score = lead.own("performance", estimate=lead.estimate, metric=lead.metric).iloc[0]
    folds = (
        "Leave-one-out"
        if settings.folds == "loo"
        else f"{settings.folds} folds \N{MULTIPLICATION SIGN} {settings.rounds}"
    )
    others = lead.results.cohorts("validation", "replication")
    steps = [
        (
            "Cohort",
            numbers.counted(score["n"], "sample"),
            numbers.counted(signature.measured_features, "feature"),
        ),
        ("In each fold", *labels.models(settings.models), "Elastic net"),
        (
            "Held-out score",
            folds,
            numbers.counted(settings.permutations, "permutation"),
            f"{labels.metric(lead.metric)} {numbers.number(score['value'])}",
        ),
        ("Final signature", labels.model(lead.model), numbers.counted(len(lead.panel), "feature")),
        (
            "Other cohorts",
            *([cohort.name for cohort in others] if 0 < len(others) <= 4 else [str(len(others) or "None")]),
        ),
    ]
    lines = max(map(len, steps))
    figure, (ax,) = sheet(columns=1, height=0.19 * lines + 0.2, margins=(0, 0, 0, 0.02))
    ax.set(xlim=(-0.02, len(steps) - 0.12), ylim=(lines, -1))
    ax.set_axis_off()
    for x, texts in enumerate(steps):
        ax.fill(
            [x, x + 0.85, x + 0.85, x], [-0.9, -0.9, lines - 0.1, lines - 0.1], color=PALE, alpha=0.3, lw=0
        )
        for y, text in enumerate(texts):
            room = 0.78 * WIDTH / len(steps)
            ax.text(
                x + 0.425,
                y,
                fit(text, room, bold=not y),
                ha="center",
                va="center",
                weight="normal" if y else "bold",
            )
    ax.plot([x - 0.075 for x in range(1, len(steps))], [(lines - 1) / 2] * (len(steps) - 1), ">", color=GREY)
    caption = "The final signature is chosen and fitted on all samples, so its score comes from the folds."
    return Chart("study_design", figure, "The design of this study", caption, ["performance", "selectors"])
