"""The study file's `benchmark` section."""

from typing import Annotated, Literal

from pydantic import Field

from bloodsig.study.section import Names, Section
from bloodsig.study.sources import Source, sources


class Benchmark(Section):
    cohorts: Annotated[Names, Field(min_length=2)]
    protocol: Literal["default", "paper"] = "default"
    genes: str | None = None

    def sources(self) -> list[Source]:
        return sources((self.genes, "agora"))
