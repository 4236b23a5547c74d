"""The steps' notes, with the reader's words in place of the codes that the tables use."""

import re

from bloodsig.report.wording import labels

_ABOUT_MODEL = re.compile(r"^(?:The )?(\w+)( composite)?(?=: )")
_CODE = re.compile(r"`[^`]*`|'[^'\s]*'|\b[a-z]+(?:_[a-z]+)+\b")  # keys and users' own names stay as written
_COLUMN_OR_KEY = re.compile(r" \(hk_low, hk_high\)|\bwhere(?:_not)?: ")
_NAMES = (
    labels.MODELS
    | {"adjust_for": "`adjust_for`"}
    | {
        code: f"“{name.removesuffix(labels.SENSITIVITY_ONLY)}”"
        for code, name in (labels.ARMS | labels.RANKINGS).items()
    }
)


def about_model(message: str) -> str:
    """The model whose code opens the note, if one does."""
    found = _ABOUT_MODEL.match(message)
    return found[1] if found and found[1] in labels.MODELS else ""


def in_plain_words(message: str) -> str:
    if model := about_model(message):
        message = _ABOUT_MODEL.sub(
            lambda found: f"{labels.model(model)}{', composite score' * bool(found[2])}", message
        )
    return _CODE.sub(lambda found: _NAMES.get(found[0], found[0]), _COLUMN_OR_KEY.sub("", message))
