"""report.html: one offline page, built from the result tables, the signature, the study and the provenance."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment

from bloodsig.signature import Signature
from bloodsig.study import Study

_PAGE = """<!doctype html><meta charset="utf-8"><title>{{ study.name }}</title><h1>{{ study.name }}</h1>
{% if study.simulated %}<p>Simulated data</p>{% endif %}
{% if signature %}<p>{{ signature.verdict }}</p>{% endif %}
<ul>{% for note in notes %}<li>{{ note }}</li>{% endfor %}</ul>
"""


def write_report(
    study: Study,
    tables: Mapping[str, pd.DataFrame],
    signature: Signature | None,
    provenance: Mapping[str, Any],
    out: Path,
) -> None:
    (out / "figures").mkdir(exist_ok=True)
    notes = tables["notes"]["message"] if "notes" in tables else []
    page = (
        Environment(autoescape=True).from_string(_PAGE).render(study=study, signature=signature, notes=notes)
    )
    (out / "report.html").write_text(page, encoding="utf-8")
