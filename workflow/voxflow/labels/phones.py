"""The broad phonetic classes, and the phones that belong to each by default."""

from typing import Literal

PhoneSet = Literal["arpabet", "ipa"]

CLASSES = ("vowels", "semivowels", "nasals", "fricatives", "stops", "affricates", "silence")

PAUSES = ("h#", "pau", "epi", "sil", "sp")
"""Silence in TIMIT and in aligners' output. `spn` is missing on purpose: it is speech of unknown phones."""

# TIMIT's 61 symbols as Antal and Toderean group them. `cl` and `vcl` are Kaldi's merged closures.
_ARPABET = {
    "vowels": "iy ih eh ey ae aa aw ay ah ao oy ow uh uw ux er ax ix axr ax-h",
    "semivowels": "l r w y hh hv el",
    "nasals": "m n ng em en eng nx",
    "fricatives": "s sh z zh f th v dh",
    "stops": "b d g p t k dx q",
    "affricates": "jh ch",
    "silence": " ".join(PAUSES) + " bcl dcl gcl pcl tcl kcl cl vcl",
}

# The same grouping, so h is a semivowel and the tap is a stop. Symbols carry no modifiers.
_IPA = {
    "vowels": "i y ɨ ʉ ɯ u ɪ ʏ ʊ e ø ɘ ɵ ɤ o ə ɛ œ ɜ ɞ ʌ ɔ æ ɐ a ɶ ɑ ɒ ɚ ɝ ᵻ ᵿ "
    "aj aw ej ow ɔj əw oj ɑj ai au ei eu oi ou ui aɪ aʊ ɑɪ ɑʊ æɪ æʊ eɪ ɛɪ oɪ ɔɪ ɔʏ oʊ əʊ əʉ ʌɪ "
    "ɪə iə eə ɛə ʊə ɔə ɛi œy",
    "semivowels": "l ɫ ɭ ʎ ʟ r ɹ ɻ ʀ ɺ w ʍ ɥ j ɰ ʋ h ɦ",
    "nasals": "m ɱ n ɳ ɲ ŋ ɴ",
    "fricatives": "ɸ β f v θ ð s z ʃ ʒ ʂ ʐ ɕ ʑ ç ʝ x ɣ χ ʁ ħ ʕ ɬ ɮ ɧ",
    "stops": "p b t d ʈ ɖ c ɟ k ɡ g q ɢ ʔ ɾ ɽ ɓ ɗ ʄ ɠ kp ɡb",
    "affricates": "tʃ dʒ ts dz tɕ dʑ tʂ dʐ ʈʂ ɖʐ pf cç ɟʝ ʧ ʤ ʦ ʣ ʨ ʥ",
    "silence": " ".join(PAUSES),
}


def default_classes(phone_set: PhoneSet) -> dict[str, tuple[str, ...]]:
    """Each class's symbols, spelt as `read_labels` returns them."""
    table = _IPA if phone_set == "ipa" else _ARPABET
    return {name: tuple(table[name].split()) for name in CLASSES}
