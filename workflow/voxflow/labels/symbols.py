"""One spelling for each phone, whichever tool wrote it."""

import re
import unicodedata
from functools import lru_cache

from voxflow.labels.phones import PAUSES, PhoneSet

_SILENCES = {"", "silence", "<sil>", "[sil]", "!sil", "<eps>", "<s>", "</s>", "<p:>", "<p>", "#", "_", "ssil"}
_CEDILLA = "\u0327"  # the one mark that makes another phone: ç is a fricative, c a stop


@lru_cache(maxsize=4096)
def normal_symbol(symbol: str, phone_set: PhoneSet) -> str:
    """`AH0_B`, `k-ah+t` -> `ah`; `tʰ` -> `t`; an empty label -> `sil`. Others stay, for the audit to list."""
    symbol = _centre(re.sub(r"(?<=.)_[BIES]$", "", symbol.strip()))
    lower = symbol.lower()
    if lower in _SILENCES:
        return "sil"
    if lower in PAUSES or lower == "spn":
        return lower
    if phone_set == "ipa":
        return _without_modifiers(symbol) or symbol
    return re.sub(r"(?<=[a-z])[012]$", "", lower)


def _centre(symbol: str) -> str:
    """The phone of an HTK name, `left-phone+right`. TIMIT's `ax-h` has a hyphen of its own."""
    guarded = re.sub(r"(?i)(?<![a-z])ax-h(?![a-z])", "ax\0h", symbol)
    match = re.fullmatch(r"(?:[^-+]+-)?([^-+]+)(?:\+.+)?", guarded)
    return match[1].replace("\0", "-") if match else symbol


def _without_modifiers(symbol: str) -> str:
    letters = unicodedata.normalize("NFD", symbol).replace("ɾ\u0303", "n")  # the nasal tap is a nasal
    kept = (c for c in letters if c == _CEDILLA or unicodedata.category(c) in ("Ll", "Lu", "Lo"))
    return unicodedata.normalize("NFC", "".join(kept))
