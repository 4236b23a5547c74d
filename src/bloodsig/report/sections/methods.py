"""The methods, written from the study's settings and from the tables of the steps that ran."""

from collections.abc import Iterator

from bloodsig.evaluation.bootstrap import DRAWS
from bloodsig.report.blocks import Block, Chart, Heading, References, Section, Text
from bloodsig.report.data import Lead, ReportData
from bloodsig.report.figures.drawing import GREY, PALE, WIDTH, fit, sheet
from bloodsig.report.wording import cohorts, labels, methods_discovery, numbers
from bloodsig.report.wording.citations import Citations
from bloodsig.report.wording.labels import FAMILIES
from bloodsig.study import Benchmark

_SCALES = {
    "counts": "Counts were transformed to log2(CPM + 1)",
    "linear": "Linear values were transformed to log2(max(x, 0) + 1)",
}
_ADNI = (
    "If you publish results from ADNI data, ADNI's data use agreement requires you to acknowledge ADNI and "
    "its funders, and has terms for the author line and the methods. Take the current wording from your "
    "agreement or from adni.loni.usc.edu. The agreement also forbids passing on participant data."
)
_RANKINGS = {
    "var": "variance",
    "de_ttest": "absolute Welch t",
    "agora_only": "variance within the gene list",
    "de_agora_intersection": "absolute Welch t within the gene list",
}


def section(data: ReportData) -> Section:
    cite, lead = Citations(), data.lead
    paragraphs = [_data(data)]
    if lead:
        paragraphs += [*methods_discovery.paragraphs(lead, cite), _other_cohorts(lead, cite)]
    if data.study.benchmark and len(data.table("benchmark")):
        paragraphs.append(_benchmark(data, data.study.benchmark, cite))
    blocks: list[Block] = [_flow(lead)] if lead else []
    blocks += [Text(" ".join(sentences), "paper") for sentences in paragraphs]
    if any(spec.adni for spec in data.study.cohorts):
        blocks += [Heading("Acknowledging ADNI"), Text(_ADNI, "caution")]
    return Section("methods", "Methods", [*blocks, Heading("References"), References(cite.works)])


def _data(data: ReportData) -> Iterator[str]:
    if data.simulated:
        yield "The data are simulated."
    yield (
        f"The analysis used bloodsig {data.provenance['versions']['bloodsig']}, with seed {data.study.seed}."
    )
    for row in data.table("cohorts").itertuples():
        platform = f" on {row.platform}" * bool(row.platform)
        yield (
            f"The {row.role} cohort {row.cohort} had {cohorts.cohort_size(data, row.cohort)}, with "
            f"{numbers.counted(row.features, 'feature')}{platform}."
        )
        yield from cohorts.left_out(data, row.cohort)
    for spec in data.study.cohorts:
        if spec.scale == "ct":
            reference = labels.listed(spec.reference_genes or ["its measured genes"])
            yield f"In {spec.name}, each Ct value was subtracted from the sample's mean Ct of {reference}."
    for scale, change in _SCALES.items():
        if len(rows := data.table("cohorts", scale=scale)):
            yield f"{change} in {labels.listed(rows['cohort'])}."


def _other_cohorts(lead: Lead, cite: Citations) -> Iterator[str]:
    data = lead.data
    validated = data.table("external_verdict", model=lead.model)
    for _, row in validated.iterrows():
        used = cohorts.genes_used(lead, row["cohort"], name_missing=True) or "no genes"
        yield (
            f"The signature was applied without refitting to {cohorts.scored_size(lead, row)} in "
            f"{row['cohort']}, using {used}."
        )
    for spec in data.cohorts("replication"):
        if len(data.table("replication", cohort=spec.name)):
            yield f"Replication in {spec.name} used {cohorts.genes_used(lead, spec.name, name_missing=True)}."
    if len(data.table("mapping", model=lead.model, matched_feature="")):
        yield "A gene that a cohort lacked was left out of the score, and the other coefficients were kept."
    if len(standardised := data.table("transfer", model=lead.model, way="standardised", scored=True)):
        names = labels.listed(standardised["cohort"].unique())
        yield f"In {names}, each gene was standardised within the cohort, without its labels."
    if len(published := data.table("performance", model="published")):
        yield (
            "The panel's given coefficients were scored without refitting on standardised expression in "
            f"{labels.listed(published['cohort'].unique())}."
        )
    if len(replicated := data.table("replication")):
        yield (
            f"In {labels.listed(replicated['cohort'].unique())}, each gene and the composite score (the sum "
            "of coefficient times standardised expression) were tested against the cohort's outcome by "
            f"Spearman correlation, with Benjamini-Hochberg adjustment across genes {cite('benjamini')}."
        )
    if len(validated) or len(replicated):
        yield "Anyone found to be in the discovery cohort as well was first removed."
    if len(data.table("meta")):
        yield f"Correlations were pooled by random effects on Fisher's z {cite('dersimonian')}."
    if len(markers := data.table("biomarkers")):
        yield (
            f"Associations with {labels.listed(markers['marker'].unique())} were tested by Spearman "
            f"correlation, with Benjamini-Hochberg adjustment {cite('benjamini')} and power from Fisher's z."
        )
    if len(lead.table("biomarkers")):
        yield "In the discovery cohort, the composite score for these tests was the out-of-fold prediction."


def _benchmark(data: ReportData, settings: Benchmark, cite: Citations) -> Iterator[str]:
    scores = data.table("benchmark")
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
    if len(data.table("benchmark", design="leave_one_cohort_out")):
        yield "Each cohort was also predicted from all the others."
    yield (
        f"Intervals and paired differences came from {DRAWS:,} bootstrap samples of the target's people "
        f"{cite('efron')}, with Benjamini-Hochberg adjustment {cite('benjamini')}."
    )
    if settings.permutations:
        yield (
            f"The first split's training labels were permuted {settings.permutations:,} times, "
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
        else f"{lead.folds} folds \N{MULTIPLICATION SIGN} {settings.rounds}"
    )
    others = lead.data.cohorts("validation", "replication")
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
