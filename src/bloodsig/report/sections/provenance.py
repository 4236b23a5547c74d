"""What it takes to run the study again."""

import yaml

from bloodsig.report.blocks import Block, Fold, Listing, Section, Text
from bloodsig.report.results import Results


def section(results: Results) -> Section:
    versions, inputs = results.provenance["versions"], results.provenance["inputs"]
    study = results.study.model_dump(mode="json", exclude_none=True)
    checksums = "\n".join(f"{source['sha256']}  {source['name']}" for source in inputs)
    blocks: list[Block] = [
        Text(f"The seed was {results.study.seed}. All of this is also in `provenance.json`."),
        Fold(
            "The study, with its defaults",
            [Listing(yaml.safe_dump(study, sort_keys=False, allow_unicode=True, default_flow_style=None))],
        ),
        Fold("SHA-256 of the inputs", [Listing(checksums)] if checksums else []),
        Fold(
            "Software versions",
            [Text(", ".join(f"{name} {version}" for name, version in versions.items()) + ".")],
        ),
    ]
    return Section("provenance", "Provenance", blocks)
