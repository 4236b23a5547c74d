"""The study file's `discovery` section."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from bloodsig.study.section import Names, Section, WithProtocol, one_or_many

Selector = Literal["markov_blanket", "stability", "forward"]
GIVEN_PANEL = "panel"


class Penalty(Section):
    """A fixed elastic-net penalty, in scikit-learn's terms."""

    alpha: Annotated[float, Field(gt=0)]
    l1_ratio: Annotated[float, Field(ge=0, le=1)]


class Discovery(WithProtocol):
    PAPER: ClassVar = {
        "selectors": ["markov_blanket"],
        "penalty": {"alpha": 0.01, "l1_ratio": 0.5},
        "jaccard_permutations": 1000,
    }

    selectors: Annotated[list[Selector], Field(min_length=1), one_or_many(Selector)] = Field(
        default=["markov_blanket", "stability"]
    )
    panel: dict[str, float] | Names | None = None
    folds: Annotated[int, Field(ge=2, le=100)] | Literal["loo"] = 5
    repeats: Annotated[int, Field(ge=1, le=100)] = 5
    permutations: Annotated[int, Field(ge=0, le=100_000)] = 99
    jaccard_permutations: Annotated[int, Field(ge=0, le=100_000)] = 0
    learning_curve: bool = True
    screen: Annotated[int, Field(ge=1)] | None = 2000
    simulations: Annotated[int, Field(ge=5, le=50)] = 5
    consensus: Literal["folds", "all_rows"] = "folds"
    engine: Literal["compiled", "pyimpetus"] = "compiled"
    penalty: Penalty | None = None
    outcome_range: Annotated[float, Field(gt=0)] | None = None

    @model_validator(mode="after")
    def _no_repeats(self) -> Self:
        if self.panel is not None and not self.panel:
            raise ValueError("`panel` is empty")
        for key, names in (("selectors", self.selectors), ("panel", list(self.panel or ()))):
            if len(set(names)) < len(names):
                raise ValueError(f"`{key}` lists a name twice")
        return self

    @property
    def models(self) -> list[str]:
        """The models that get a signature: the selectors, or else the given panel."""
        return [GIVEN_PANEL] if self.panel else list(self.selectors)

    @property
    def estimate(self) -> str:
        """The cross-validated estimate's name. A given panel may have been chosen on these people."""
        return "given_panel" if self.panel else "nested"

    @property
    def rounds(self) -> int:
        """The repeats that really run: leave-one-out has only one way to split."""
        return 1 if self.folds == "loo" else self.repeats
