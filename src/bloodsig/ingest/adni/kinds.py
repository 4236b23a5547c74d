"""The columns by which each of ADNI's tables is known."""

EXPRESSION = "expression"
CDR_BOXES = ["CDMEMORY", "CDORIENT", "CDJUDGE", "CDCOMMUN", "CDHOME", "CDCARE"]

_VISIT = "VISCODE|VISCODE2|VISDATE|EXAMDATE"

# What a table needs beside RID; `|` joins alternatives. The first match wins, so ADNIMERGE, which has
# columns of most others, leads. ADNI1's ADAS scores are a download of their own, beside the later phases'.
_COLUMNS = {
    "ADNIMERGE": ["COLPROT", "VISCODE", "EXAMDATE", "DX", "MMSE"],
    "REGISTRY": ["VISCODE", "EXAMDATE", "RGCONDCT|VISTYPE|RGSTATUS|PTSTATUS"],
    "MMSE": [_VISIT, "MMSCORE"],
    "DXSUM": [_VISIT, "DIAGNOSIS|DXCURREN|DXCHANGE"],
    "CDR": [_VISIT, f"CDRSB|{CDR_BOXES[0]}"],
    "ADAS": [_VISIT, "TOTAL13"],
    "ADASSCORES": [_VISIT, "TOTALMOD"],
    "PTDEMOG": ["PTGENDER", "PTDOB|PTDOBYY"],
    "APOERES": ["GENOTYPE|APGEN1"],
    "FHQ": ["FHQMOM", "FHQDAD"],
    "UPENNBIOMK_MASTER": ["BATCH", "ABETA", "TAU", "PTAU", "DRAWDTE|ABETA_RAW"],
    "UPENNBIOMK_ROCHE_ELECSYS": [_VISIT, "ABETA42", "TAU", "PTAU"],
    "UPENNBIOMK9": [_VISIT, "ABETA", "TAU", "PTAU"],
}
KINDS = list(_COLUMNS)


def kind_of(lines: list[set[str]]) -> str | None:
    """The kind of a file whose first lines hold these upper-case words; None for an unrelated file."""
    if any("SUBJECTID" in words for words in lines) and any("PROBESET" in words for words in lines):
        return EXPRESSION
    for words in (words for words in lines if "RID" in words):
        for kind, columns in _COLUMNS.items():
            if all(words.intersection(column.split("|")) for column in columns):
                return kind
    return None
