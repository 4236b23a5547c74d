"""The examples of docs/architecture.md: one new file and one changed line each."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import bloodsig
from bloodsig.evaluation.scoring import Scorer
from bloodsig.outcomes.continuous import NUMBER
from bloodsig.outcomes.labels import Labels
from bloodsig.pipeline.fingerprint import files_behind

PAGE = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"```python\n# (\S+)\n(.*?)```", PAGE, re.S))

USING_THEM = """
import numpy as np
from pathlib import Path
from bloodsig.ingest.prepare import prepare_cohort
from bloodsig.models.selectors.registry import SELECTORS
from bloodsig.outcomes.binary import TWO_CLASSES
from bloodsig.outcomes.labels import Labels
from bloodsig.pipeline.fingerprint import files_behind
from bloodsig.study import Study

study = Study(
    name="s",
    outcome={"column": "status", "case": "ill", "control": "well"},
    cohorts=[{"name": "c", "expression": "c.npy", "scale": "log2"}],
    discovery={"selectors": "strongest"},
)
cohort, _ = prepare_cohort(study.job(study.cohorts[0]), {"c.npy": Path("c.npy")})
x, labels = cohort.expression.to_numpy(), Labels.of(cohort.design, TWO_CLASSES)
print(*cohort.features.index[SELECTORS["strongest"](x, labels, None, study.discovery, 0).columns])
for step in ("prepare", "evaluate"):
    print(*{"npy", "strongest"} & {path.stem for path in files_behind(f"bloodsig.pipeline.steps.{step}")})
"""


def test_a_selector_and_a_format_are_usable_and_count_for_resuming(tmp_path):
    package = shutil.copytree(Path(bloodsig.__file__).parent, tmp_path / "bloodsig")
    for name in ("models/selectors/strongest.py", "ingest/containers/npy.py"):
        (package / name).write_text(EXAMPLES[name], encoding="utf-8")
    for name, opening, entry in (
        ("study/discovery.py", "SelectorName = Literal[", '"strongest",'),
        ("ingest/tables/files.py", "CONTAINER_FORMATS = {", r'"npy": rb"\x93NUMPY",'),
    ):
        text = (package / name).read_text(encoding="utf-8")
        (package / name).write_text(text.replace(opening, opening + entry), encoding="utf-8")
    ill, genes = np.arange(30) % 2, [f"G{j}" for j in range(12)]
    x = np.random.default_rng(0).normal(8, 1, (12, 30)) + 3 * np.outer(np.arange(12) >= 7, ill)
    columns = [[f"S{row}" for row in range(30)], np.where(ill, "ill", "well"), *x]
    np.save(tmp_path / "c.npy", np.rec.fromarrays(columns, names=["sample", "status", *genes]))

    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", USING_THEM], cwd=tmp_path, env=env, text=True)
    panel, behind_reading, behind_selecting = (line.split() for line in printed.splitlines())
    assert panel == genes[7:]
    assert behind_reading == ["npy"]
    assert "strongest" in behind_selecting


def test_a_metric_gets_an_interval_on_either_side_of_zero():
    exec(EXAMPLES["outcomes/bias.py"], names := {})
    rng = np.random.default_rng(0)
    y, error = rng.normal(size=50), rng.normal(-2, 1, 50)
    scorer = Scorer.drawing(Labels(y, NUMBER, np.arange(50)), rng)
    value, low, high = scorer.estimate((y + error)[None], names["BIAS"])
    assert value == pytest.approx(error.mean())
    assert low < value < high < 0


def test_every_file_of_the_report_counts_for_resuming_though_its_sections_are_loaded_by_name():
    files = set(Path(bloodsig.__file__).parent.glob("report/**/*.py"))
    assert len(files) > 20 and files <= files_behind("bloodsig.pipeline.steps.report")
