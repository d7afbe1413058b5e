"""One spelling for each phone, whichever tool wrote it."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

from voxflow.labels.phones import PAUSES, PhoneSet

_SILENCES = {"", "silence", "<sil>", "[sil]", "!sil", "<eps>", "<s>", "</s>", "<p:>", "<p>", "#", "_", "ssil"}
_CEDILLA = "\u0327"  # the one mark that makes another phone: ç is a fricative, c a stop
_TONES = re.compile(r"[˥-˩\d]+")


@lru_cache(maxsize=4096)
def normal_symbol(symbol: str, phone_set: PhoneSet) -> str:
    """`AH0_B`, `k-ah+t` -> `ah`; `tʰ` -> `t`; an empty label -> `sil`. Others stay, for the audit to list."""
    symbol = _bare(symbol)
    lower = symbol.lower()
    if lower in _SILENCES:
        return "sil"
    if lower in PAUSES or lower == "spn":
        return lower
    if phone_set == "ipa":
        return _without_modifiers(symbol) or symbol
    return re.sub(r"(?<=[a-z])[012]$", "", lower)


def written_symbol(symbol: str, phone_set: PhoneSet) -> str:
    """One spelling of a symbol that keeps its marks of length, stress and so on: `AH1` -> `ah1`."""
    if phone_set == "arpabet":
        return symbol.lower()
    return unicodedata.normalize("NFC", re.sub("[\u035c\u0361]", "", symbol).replace(":", "ː"))


@lru_cache(maxsize=4096)
def known_symbol(symbol: str, phone_set: PhoneSet, known: frozenset[str]) -> str:
    """The known phone that keeps most of a label's marks: `ˈiː` is `iː` if that is known, and else `i`."""
    plain = normal_symbol(symbol, phone_set)
    label = _letters(_bare(symbol), phone_set)
    marked = [
        (len(letters), phone)
        for phone in known
        if phone != plain
        and normal_symbol(phone, phone_set) == plain
        and _is_within(letters := _letters(phone, phone_set), label)
    ]
    return max(marked)[1] if marked else plain


def with_phones(
    classes: Mapping[str, tuple[str, ...]], names: Iterable[str], phone_set: PhoneSet
) -> dict[str, tuple[str, ...]]:
    """The classes, with each name such as `iː` that they lack added to the class its labels fall in."""
    class_of = {phone: name for name, phones in classes.items() for phone in phones}
    extended = dict(classes)
    for phone in sorted(set(names) - class_of.keys() - classes.keys()):
        if owner := class_of.get(known_symbol(phone, phone_set, frozenset(class_of))):
            extended[owner] += (phone,)
    return extended


def _letters(symbol: str, phone_set: PhoneSet) -> str:
    return unicodedata.normalize("NFD", written_symbol(symbol, phone_set))


def _is_within(phone: str, label: str) -> bool:
    """Whether the label is the phone with perhaps more marks. A level tone is no part of a contour."""
    rest = iter(label)
    return all(letter in rest for letter in phone) and _TONES.findall(phone) in ([], _TONES.findall(label))


def _bare(symbol: str) -> str:
    """Without Kaldi's place in the word, or HTK's neighbours. TIMIT's `ax-h` has a hyphen of its own."""
    symbol = re.sub(r"(?<=.)_[BIES]$", "", symbol.strip())
    guarded = re.sub(r"(?i)(?<![a-z])ax-h(?![a-z])", "ax\0h", symbol)
    match = re.fullmatch(r"(?:[^-+]+-)?([^-+]+)(?:\+.+)?", guarded)
    return match[1].replace("\0", "-") if match else symbol


def _without_modifiers(symbol: str) -> str:
    letters = unicodedata.normalize("NFD", symbol).replace("ɾ\u0303", "n")  # the nasal tap is a nasal
    kept = (c for c in letters if c == _CEDILLA or unicodedata.category(c) in ("Ll", "Lu", "Lo"))
    return unicodedata.normalize("NFC", "".join(kept))
