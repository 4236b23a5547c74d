"""Tiny ADNI downloads, written out by hand."""

from bloodsig.ingest.adni import read_adni


def profile(*draws):
    """An expression file with three probe sets, for draws given as "PHASE visit RID"."""
    phases, visits, rids = zip(*map(str.split, draws), strict=True)
    count = len(draws)

    def row(start, cells, end=""):
        return ",".join([start, *cells, end]) + "\n"

    def values(base):
        return [f"{base + at}.125" for at in range(count)]

    return (
        row("Phase,,", phases)
        + row("Visit,,", visits)
        + row("SubjectID,,", [f"002_S_{int(rid):04d}" for rid in rids])
        + row("260/280,,", ["2.05"] * count)
        + row("260/230,,", [""] * count)
        + row("RIN,,", ["7.5"] * count)
        + row("Affy Plate,,", ["3"] * count)
        + row("YearofCollection,,", ["2011"] * count)
        + row("ProbeSet,LocusLink,Symbol", [""] * count)
        + row("1_at,LOC364,AQP7", values(2), '"[AQP7] aquaporin 7, a channel"')
        + row("2_x_at,LOC1 || LOC2,A1BG || A2M", values(5), "[A1BG] one || [A2M] two")
        + row("AFFX-BioB-3_at,,", values(8))
    )


def write(folder, draws, **tables):
    """Each table's rows are separated by new lines or by ` / `."""
    folder.mkdir(exist_ok=True)
    (folder / "ADNI_Gene_Expression_Profile.csv").write_text(profile(*draws))
    for name, rows in tables.items():
        lines = rows.replace(" / ", "\n").strip().splitlines()
        (folder / f"{name}.csv").write_text("".join(f"{line.strip()}\n" for line in lines))
    return folder


def samples(folder, draws, horizon=12, **tables):
    return read_adni(write(folder, draws, **tables), horizon).samples
