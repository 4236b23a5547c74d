"""Pooling scores across cohorts."""


def hanley_mcneil(auroc: float, cases: int, controls: int) -> float:
    """Their variance of an AUROC, in Newcombe's form, which treats the two classes alike."""
    n = (cases + controls) / 2
    spread = 1 + (n - 1) * ((1 - auroc) / (2 - auroc) + auroc / (1 + auroc))
    return auroc * (1 - auroc) * spread / (cases * controls)
