import pytest

from bloodsig.errors import InputError
from bloodsig.study import load_study

STUDY = "name: s\noutcome: {column: y}\ncohorts:\n  - {name: a, geo: GSE1}\n"
DOUBLING = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: " + "[" * 400_000 + "]" * 400_000, "nested over 20 levels"),
        ("- " * 400_000 + "x", "nested over 20 levels"),
        (STUDY + DOUBLING, "over 50,000 values"),
        (f"name: &long {'x' * 100_000}\nhgnc: [{'*long, ' * 100}]", "over 50,000 values"),
        ("cohorts: &own [*own]", "alias inside its own anchor"),
        ("[a, b]: c", "a key must be a name"),
    ],
    ids=["brackets", "dashes", "doubling", "long text", "loop", "list as a key"],
)
def test_a_study_file_that_would_run_away_is_refused(tmp_path, text, message):
    (tmp_path / "study.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_study(tmp_path / "study.yaml")
