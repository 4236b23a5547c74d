"""The study files that go with a simulation, and the sizes that it comes in."""

from typing import Any, NamedTuple

import yaml

from bloodsig.ingest.geo.series_matrix import SIMULATED_SUMMARY
from bloodsig.simulate.geo_layout import SERIES, STATUSES

ADNI_FOLDER, GENE_LIST, STRING_LINKS = "adni", "candidate_genes.txt", "string_links.txt"


class Size(NamedTuple):
    discovery_people: int
    other_people: int
    series_people: int
    genes: int
    discovery: dict[str, Any]
    benchmark: dict[str, Any]


DEMO = Size(
    discovery_people=150,
    other_people=126,
    series_people=120,
    genes=2860,
    discovery={"repeats": 3, "permutations": 39, "screen": 200},
    benchmark={"sizes": [30, 100], "splits": 5, "permutations": 199, "stability_permutations": 99},
)
SMALL = Size(
    discovery_people=72,
    other_people=42,
    series_people=60,
    genes=300,
    discovery={"folds": 3, "repeats": 2, "permutations": 19, "screen": 40},
    benchmark={
        "feature_modes": ["de_ttest", "agora_only"],
        "sizes": [20],
        "splits": 2,
        "permutations": 19,
        "stability_permutations": 19,
        "families": ["logistic", "linear_svm"],
    },
)


def discovery_study(size: Size) -> bytes:
    """A study that runs every step."""
    labels = {"column": "status", "case": STATUSES[-1], "control": STATUSES[0]}
    benchmark = _series("benchmark", labels, "-benchmark")
    return _study(
        "simulated-adni",
        benchmark,
        discovery=size.discovery,
        benchmark={"cohorts": [cohort["name"] for cohort in benchmark], "genes": GENE_LIST, **size.benchmark},
    )


def given_panel_study(size: Size, coefficients: dict[str, float]) -> bytes:
    """A study that tests the planted probes as if they were a published signature."""
    settings = {key: value for key, value in size.discovery.items() if key != "screen"}
    return _study("simulated-given-panel", [], discovery={"panel": coefficients, **settings})


def _study(name: str, more_cohorts: list[dict[str, Any]], **sections: Any) -> bytes:
    month_48 = {"Phase": "ADNIGO", "Visit": "m48"}
    markers = [
        {"column": column, "worse": worse}
        for column, worse in (("ABETA", "lower"), ("TAU", "higher"), ("PTAU", "higher"))
    ]
    cohorts = [
        {
            "name": "month-48",
            "role": "discovery",
            "adni": ADNI_FOLDER,
            "where": month_48,
            "strata": "diagnosis",
            "batch": "plate",
            "covariates": ["age", "sex", "education", "APOE4", "diagnosis", "CDRSB", "family_history"],
            "biomarkers": markers,
        },
        {
            "name": "other-visits",
            "role": "validation",
            "adni": ADNI_FOLDER,
            "where_not": month_48,
            "strata": "Visit",
            "batch": "plate",
            "biomarkers": markers,
        },
        *_series("replication", {"column": "status", "order": STATUSES}),
        *more_cohorts,
    ]
    study = {
        "name": name,
        "simulated": True,
        "seed": 42,
        "outcome": {"column": "MMSE_change", "higher_is": "better"},
        "cohorts": cohorts,
        **sections,
        "string_links": STRING_LINKS,
        "risk_bands": [{"name": "high", "at_most": -2}, {"name": "low", "at_least": 0}, {"name": "moderate"}],
    }
    text = yaml.dump(study, Dumper=_WithoutAnchors, sort_keys=False, default_flow_style=None, width=110)
    return f"# {SIMULATED_SUMMARY} What was planted is in truth/.\n{text}".encode()


def _series(role: str, outcome: dict[str, Any], suffix: str = "") -> list[dict[str, Any]]:
    return [
        {
            "name": series.name + suffix,
            "role": role,
            "geo": series.matrix_file,
            "annotation": series.annotation_file,
            "scale": "log2",
            "outcome": outcome,
        }
        for series in SERIES
    ]


class _WithoutAnchors(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True
