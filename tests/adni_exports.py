"""The simulator's current-style ADNI tables, exported again in the other styles."""

import shutil

import pandas as pd

from bloodsig.ingest.adni.table import CDR_BOXES


def export(source, folder, style):
    """Copy a simulated download to `folder`, with its clinical tables in that style."""
    folder.mkdir()
    shutil.copy(next(source.glob("*.zip")), folder)
    tables = {p.stem: pd.read_csv(p, dtype=str, keep_default_na=False) for p in source.glob("*.csv")}
    for name, table in style(tables).items():
        table.to_csv(folder / f"{name}.csv", index=False)
    return folder


def current(tables):
    return {f"All_Subjects_{name}_12Mar2026": table for name, table in tables.items()}


def old(tables):
    """No visit dates beside the scores, so only REGISTRY dates them; and the older columns."""
    t = {name: table.rename(columns={"PHASE": "Phase"}) for name, table in tables.items()}
    t = {name: table.drop(columns=["VISDATE", "PTID"], errors="ignore") for name, table in t.items()}
    del t["UPENNBIOMK_ROCHE_ELECSYS"]
    dx, first = t["DXSUM"].pop("DIAGNOSIS"), t["DXSUM"]["Phase"] == "ADNI1"
    changes = {"1": "179", "2": "248", "3": "356"}
    t["DXSUM"]["DXCURREN"] = dx.where(first, "-4")
    t["DXSUM"]["DXCHANGE"] = pd.Series([changes[d][row % 3] for row, d in dx.items()]).mask(first, "")
    total = t["CDR"].pop("CDRSB").astype(float)
    for number, box in enumerate(CDR_BOXES):
        t["CDR"][box] = (total - 3 * number).clip(0, 3).mask(total < 0, -1 if number else 0.5)
    adni1 = t["ADAS"]["Phase"] == "ADNI1"
    t["ADASSCORES"] = t["ADAS"][adni1].drop(columns=["Phase", "VISCODE2"])
    t["ADASSCORES"] = t["ADASSCORES"].rename(columns={"TOTSCORE": "TOTAL11", "TOTAL13": "TOTALMOD"})
    t["ADAS"] = t["ADAS"][~adni1]
    t["PTDEMOG"][["PTDOBMM", "PTDOBYY"]] = t["PTDEMOG"].pop("PTDOB").str.split("/", expand=True)
    t["APOERES"][["APGEN1", "APGEN2"]] = t["APOERES"].pop("GENOTYPE").str.split("/", expand=True)
    return t


def r_package(tables):
    """Words for numbers, NA for missing, COLPROT for the phase, and the newer Elecsys table alone."""
    parents = {"0": "No", "1": "Yes", "2": "Don't know"}
    words = {
        "DIAGNOSIS": {"1": "CN", "2": "MCI", "3": "Dementia"},
        "PTGENDER": {"1": "Male", "2": "Female"},
        "RGCONDCT": {"0": "No", "1": "Yes"},
        "VISTYPE": {"1": "Standard", "3": "Not done", "4": "Not done"},
        "FHQMOM": parents,
        "FHQDAD": parents,
    }
    t = {
        name: table.replace(words).replace(["-1", "-4", ""], "NA").rename(columns={"PHASE": "COLPROT"})
        for name, table in tables.items()
    }
    del t["UPENNBIOMK9"]
    return t


def merged(tables):
    """ADNIMERGE alone: translated codes, the screening scores on the `bl` row, and the age at entry."""
    visits = tables["REGISTRY"].query("RGCONDCT != '0' and VISTYPE not in ['3', '4']")
    rows = visits.loc[~visits["VISCODE2"].str.startswith("sc"), ["RID", "PHASE", "VISCODE2", "EXAMDATE"]]
    for name, columns in {
        "MMSE": {"MMSCORE": "MMSE"},
        "CDR": {"CDRSB": "CDRSB"},
        "ADAS": {"TOTAL13": "ADAS13"},
        "DXSUM": {"DIAGNOSIS": "DX"},
        "UPENNBIOMK9": {marker: marker for marker in ("ABETA", "TAU", "PTAU")},
    }.items():
        part = tables[name].replace({"VISCODE2": {"sc": "bl"}}).drop_duplicates(["RID", "VISCODE2"])
        rows = rows.merge(part[["RID", "VISCODE2", *columns]].rename(columns=columns), how="left")
    people = tables["PTDEMOG"].drop_duplicates("RID").set_index("RID")
    entry = pd.to_datetime(rows[rows["VISCODE2"] == "bl"].set_index("RID")["EXAMDATE"])
    born = pd.to_datetime("15/" + people["PTDOB"], format="%d/%m/%Y")
    people["AGE"] = ((entry - born).dt.days / 365.25).round(3)
    people["APOE4"] = tables["APOERES"].set_index("RID")["GENOTYPE"].str.count("4")
    rows = rows.join(people[["AGE", "PTGENDER", "PTEDUCAT", "APOE4"]], on="RID")
    rows = rows.replace({"DX": {"1": "CN", "2": "MCI", "3": "Dementia"}})
    rows = rows.replace({"PTGENDER": {"1": "Male", "2": "Female"}}).replace(["-1", "-4"], "")
    return {"ADNIMERGE": rows.rename(columns={"PHASE": "COLPROT", "VISCODE2": "VISCODE"})}


def merged_and_registry(tables):
    return merged(tables) | {"REGISTRY": tables["REGISTRY"]}
