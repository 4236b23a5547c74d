"""The study file's `benchmark` section."""

from typing import Annotated, ClassVar, Literal, Self, get_args

from pydantic import Field, model_validator

from bloodsig.section import Names, WithProtocol, one_or_many
from bloodsig.study.sources import Source, sources

FeatureMode = Literal["var", "de_ttest", "agora_only", "de_agora_intersection"]
Family = Literal["logistic", "linear_svm", "random_forest"]
MIN_FEATURES = 20

_Permutations = Annotated[int, Field(ge=0, le=100_000)]


class Benchmark(WithProtocol):
    PAPER: ClassVar = {"splits": 1, "permutations": 100, "leave_one_cohort_out": False}

    cohorts: Annotated[Names, Field(min_length=2)]
    genes: str | None = None
    match: Literal["auto", "id", "gene"] = "auto"
    feature_modes: Annotated[list[FeatureMode], Field(min_length=1), one_or_many(FeatureMode)] = Field(
        default=list(get_args(FeatureMode))
    )
    sizes: Annotated[list[Annotated[int, Field(ge=MIN_FEATURES)]], Field(min_length=1), one_or_many(int)] = (
        Field(default=[200, 1000])
    )
    splits: Annotated[int, Field(ge=1, le=1000)] = 20
    test_fraction: Annotated[float, Field(ge=0.1, le=0.5)] = 0.3
    permutations: _Permutations = 999
    stability_permutations: _Permutations = 1000
    families: Annotated[list[Family], one_or_many(Family)] = Field(default=list(get_args(Family)))
    leave_one_cohort_out: bool = True

    @model_validator(mode="after")
    def _each_once(self) -> Self:
        for key in ("feature_modes", "sizes", "families"):
            listed = getattr(self, key)
            if len(set(listed)) < len(listed):
                raise ValueError(f"`{key}` lists {max(listed, key=listed.count)!r} twice")
        return self

    def sources(self) -> list[Source]:
        return sources((self.genes, "agora"))
