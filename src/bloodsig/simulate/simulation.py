"""A whole simulated study: the downloads, the truth behind them, and the study files."""

import hashlib
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from bloodsig.errors import InputError, examples
from bloodsig.ingest.geo.series_matrix import SIMULATED_SUMMARY
from bloodsig.randomness import stream
from bloodsig.simulate import studies
from bloodsig.simulate.adni_layout import (
    adni_probes,
    clinical_tables,
    csv_files,
    expression_csv,
    expression_zip,
    r_package,
)
from bloodsig.simulate.case_control import CaseControl, Platform, measure_cohort, value_rows
from bloodsig.simulate.geo_layout import SERIES, geo_files
from bloodsig.simulate.participants import MMSE_CHANGE_SD, TRUE_R2, make_participants
from bloodsig.simulate.transcriptome import PLANTED, express, make_genes, measure, risk_weights

STUDY_FILE = "study.yaml"

_PLATFORM = Platform("clinic", "{symbol}", median=10.5, gain=0.9, probe_bias=1, retired=0)
_SITE = CaseControl("clinic", _PLATFORM, case_share=0.3)
_NEW_SAMPLES = 24

CHECKSUMS = "simulated.sha256"


def write_simulation(folder: Path, *, seed: int = 0, small: bool = False) -> Path:
    """Write the simulation into `folder`, and return its main study file. `small` is for quick tests."""
    size = studies.SMALL if small else studies.DEMO
    genes = make_genes(size.genes, seed)
    participants = make_participants(size.discovery_people, size.other_people, seed)
    people = participants.people
    rng = stream(seed, "simulate", "adni arrays")
    female, plates = (people["sex"] == "Female").to_numpy(), people["plate"].to_numpy()
    expression, cells = express(genes, participants.planted, female, plates, rng)
    probes = adni_probes(genes, rng)
    arrays = expression_zip(expression_csv(people, probes, measure(expression, probes, rng)))
    tables = clinical_tables(participants)
    planted = _planted_probes(probes)

    downloads = {studies.ADNI_FOLDER: csv_files(tables), studies.PACKAGE_FOLDER: r_package(tables)}
    files = {
        f"{download}/{name}": content
        for download, clinical in downloads.items()
        for name, content in (arrays | clinical).items()
    }
    for series in SERIES:
        files |= geo_files(series, genes, size.series_people, seed)
    files |= site_files(genes, size.series_people, seed)
    files |= {
        studies.GENE_LIST: _gene_list(genes),
        studies.STRING_LINKS: _string_links(),
        "truth/genes.tsv": tsv(planted),
        "truth/samples.tsv": tsv(people.drop(columns=["yearly_change", "born"])),
        "truth/cells.tsv": tsv(people[["PTID"]].join(cells)),
        "truth/conversion.tsv": tsv(participants.conversion.assign(note=SIMULATED_SUMMARY)),
        STUDY_FILE: studies.discovery_study(size),
        "given-panel.yaml": studies.given_panel_study(
            size, planted.set_index("feature")["coefficient"].to_dict()
        ),
        "conversion.yaml": studies.conversion_study(size),
        "plasma.yaml": studies.plasma_study(size),
        "stages.yaml": studies.stages_study(size),
        "classes.yaml": studies.classes_study(size),
        "several-cohorts.yaml": studies.several_cohorts_study(size),
    }
    save(files, folder)
    return folder / STUDY_FILE


def _planted_probes(probes: pd.DataFrame) -> pd.DataFrame:
    """Each coefficient is the change in MMSE for one SD of the probe."""
    coefficients = (-MMSE_CHANGE_SD * np.sqrt(TRUE_R2) * risk_weights()).round(3)
    table = probes.loc[probes["gene"].isin(list(PLANTED)), ["symbol"]].sort_values("symbol")
    table["effect"] = np.where(table["symbol"].map(PLANTED) > 0, "harmful", "protective")
    return table.assign(coefficient=table["symbol"].map(coefficients)).reset_index(names="feature")


def _gene_list(genes: pd.DataFrame) -> bytes:
    """Like a list of nominated targets, it holds some of the relevant genes and many others."""
    return "".join(f"{symbol}\n" for symbol in genes.index[:160:2]).encode()


def _string_links() -> bytes:
    """Links among the harmful genes, in both directions as STRING lists them."""
    harmful = [symbol for symbol, sign in PLANTED.items() if sign > 0]
    lines = ["protein1 protein2 combined_score"]
    for number, (first, second) in enumerate(combinations(harmful, 2)):
        score = 950 - 130 * number
        lines += [f"{first} {second} {score}", f"{second} {first} {score}"]
    return "\n".join([*lines, ""]).encode()


def site_files(genes: pd.DataFrame, reference_people: int, seed: int) -> dict[str, bytes]:
    """A reference set with its diagnoses, and new samples whose diagnoses are only in truth/."""
    people, _, values = measure_cohort(_SITE, genes, reference_people + _NEW_SAMPLES, seed)
    ids = [f"ref-{number + 1:03d}" for number in range(reference_people)]
    ids += [f"new-{number + 1:03d}" for number in range(_NEW_SAMPLES)]
    people = people.set_axis(ids).reset_index(names="sample").assign(note=SIMULATED_SUMMARY)
    values = values.set_axis(ids, axis=1).sort_index()
    return {
        "site/reference_expression.tsv": _expression(values.iloc[:, :reference_people]),
        "site/reference_samples.tsv": tsv(people[:reference_people]),
        "site/new_expression.tsv": _expression(values.iloc[:, reference_people:]),
        "truth/new_samples.tsv": tsv(people[reference_people:]),
    }


def _expression(values: pd.DataFrame) -> bytes:
    header = "\t".join(["gene", *values.columns])
    return "".join([f"# {SIMULATED_SUMMARY}\n{header}\n", *value_rows(values)]).encode()


def save(files: dict[str, bytes], folder: Path) -> None:
    """Write all of the files or none. Only an earlier simulation's files, unedited, are replaced."""
    sums = "".join(f"{_checksum_line(name, content)}\n" for name, content in files.items())
    try:
        record = folder / CHECKSUMS
        earlier = record.read_text("utf-8", "replace").splitlines() if record.exists() else []
        existing = {name: (folder / name).read_bytes() for name in files if (folder / name).exists()}
        changed = [name for name in files if existing.get(name) != files[name]]
        foreign = [n for n in changed if n in existing and _checksum_line(n, existing[n]) not in earlier]
        if any(line.partition("  ")[2] not in files for line in earlier):
            foreign.append(CHECKSUMS)
        # A simulated table among real downloads would be read with them.
        for part in sorted({Path(name).parent for name in files} - {Path()}):
            beside = (path.relative_to(folder).as_posix() for path in sorted((folder / part).glob("[!.]*")))
            foreign += [name for name in beside if name not in files]
        if foreign:
            raise InputError(
                f"{folder} already holds {examples(foreign)}, which `bloodsig simulate` did not write, or "
                "which changed since. Nothing was written. Choose another folder."
            )
        _write_all({name: files[name] for name in changed} | {CHECKSUMS: sums.encode()}, folder)
    except OSError as error:
        raise InputError(f"Cannot write the simulation to {folder}: {error.strerror}.") from error


def _write_all(files: dict[str, bytes], folder: Path) -> None:
    """All that needs disk space happens before any file shows."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as drafts:
        for number, (name, content) in enumerate(files.items()):
            (folder / name).parent.mkdir(exist_ok=True, parents=True)
            Path(drafts, str(number)).write_bytes(content)
        for number, name in enumerate(files):
            Path(drafts, str(number)).replace(folder / name)


def tsv(table: pd.DataFrame) -> bytes:
    return table.to_csv(sep="\t", index=False, float_format="%g", lineterminator="\n").encode()


def _checksum_line(name: str, content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()}  {name}"
