"""Praat TextGrids. The long and short forms hold the same strings and numbers in the same order."""

import re
from collections.abc import Iterator, Mapping

from voxflow.base.errors import VoxflowError
from voxflow.labels.intervals import Labels, Row
from voxflow.labels.lines import parse_time
from voxflow.labels.words import holds_words, spoken

AUTOMATIC_TIER = "automatic - phones"

_TOKEN = re.compile(r'"(?P<text>(?:[^"]|"")*+)"|(?<![^\s=])(?P<number>[-+.]?\d[^\s"]*)|\[[^\]\n]{0,20}\]|!.*')
_PHONE_TIER = re.compile(r"(?:(.+) - )?(?:phones?|phonemes?|phon|phn|phonetic|segments?|mau)", re.IGNORECASE)
_WORD_TIER = re.compile(r"(?:(.+) - )?(?:words?|ort|sentences?|utterances?)", re.IGNORECASE)
_NAMES_PHONES = re.compile(r'"IntervalTier"\s*(?:name\s*=\s*)?"(?:[^"]* - )?phone(?:me)?s?"', re.IGNORECASE)

Tier = tuple[str, list[Row]]


class _Tokens:
    """The file's strings and numbers, taken one at a time, with the line of the last one."""

    def __init__(self, text: str, path: str) -> None:
        self.path = path
        self.line = 1
        self._rest = self._scan(text)

    def _scan(self, text: str) -> Iterator[re.Match[str]]:
        position = 0
        for match in _TOKEN.finditer(text):
            if match.lastgroup:
                self.line += text.count("\n", position, match.start())
                position = match.start()
                yield match

    def fault(self, cause: str) -> VoxflowError:
        return VoxflowError(
            f"{self.path}, line {self.line}: {cause} Restore the file, or save it from Praat as a text file."
        )

    def _take(self, kind: str) -> str:
        match = next(self._rest, None)
        if match is None:
            raise self.fault("the TextGrid is cut short: it ends before its last interval.")
        if match.lastgroup != kind:
            raise self.fault(f"expected {'a number' if kind == 'number' else 'text'}, not {match[0][:40]}.")
        return match[kind]

    def text(self) -> str:
        return self._take("text").replace('""', '"')

    def number(self) -> float:
        return parse_time(self._take("number"), path=self.path, line=self.line)

    def finish(self) -> None:
        if next(self._rest, None):
            raise self.fault("the TextGrid holds more intervals or tiers than it declares.")


def is_textgrid(text: str) -> bool:
    return "ooTextFile" in text[:200] or "Praat chronological" in text[:200]


def parse_textgrid(text: str, *, path: str, speaker: str, tier: str | None) -> list[Row]:
    """The rows of the tier named `tier`, or else of the speaker's phone tier."""
    tiers = _interval_tiers(_Tokens(text, path))
    chosen = _phone_tiers(tiers, speaker) if tier is None else _named_tiers(tiers, speaker, tier)
    if len({tuple(row[:3] for row in rows) for _, rows in chosen}) == 1:
        return chosen[0][1]
    names = ", ".join(repr(name) for name, _ in tiers) or "none"
    if tier is None and _is_transcript(tiers):
        raise VoxflowError(
            f"{path}: has no phone tier; its interval tiers, {names}, hold words. Put it beside its audio "
            "as a transcript and set corpus.labels: auto. If a tier does hold phones, set corpus.label_tier."
        )
    wanted = "phone tier" if tier is None else f"tier named {tier!r}"
    raise VoxflowError(
        f"{path}: has {'more than one' if chosen else 'no'} {wanted}; its interval tiers are {names}. "
        "Give the phone tier a name of its own and set corpus.label_tier to it."
    )


def word_rows(text: str, *, path: str, speaker: str) -> list[Row] | None:
    """The speaker's words or sentences, if the TextGrid holds nothing else; None if it may hold phones."""
    if _NAMES_PHONES.search(text):  # spares an aligned corpus the parsing
        return None
    tiers = _interval_tiers(_Tokens(text, path))
    if not _is_transcript(tiers):
        return None
    tiers = [(name, rows) for name, rows in tiers if spoken(rows)]
    own = [rows for name, rows in tiers if name.lower().partition(" - ")[0] == speaker.lower()]
    unowned = [rows for name, rows in tiers if (match := _WORD_TIER.fullmatch(name)) and not match[1]]
    return next(iter(own + unowned), tiers[0][1] if len(tiers) == 1 else [])


def _is_transcript(tiers: list[Tier]) -> bool:
    filled = [tier for tier in tiers if spoken(tier[1])]
    return bool(filled) and all(map(_is_word_tier, filled))


def _is_word_tier(tier: Tier) -> bool:
    """`segments` is also a name for utterances, so there the content decides."""
    name, rows = tier
    if _PHONE_TIER.fullmatch(name) and "segment" not in name.lower():
        return False
    return bool(_WORD_TIER.fullmatch(name)) or holds_words(rows)


def _interval_tiers(tokens: _Tokens) -> list[Tier]:
    if not tokens.text().startswith("ooTextFile") or tokens.text() != "TextGrid":
        raise tokens.fault("this is not a TextGrid in Praat's long or short form.")
    tokens.number(), tokens.number()
    tiers: list[Tier] = []
    for _ in range(int(tokens.number())):
        kind, name = tokens.text(), tokens.text().strip()
        tokens.number(), tokens.number()
        count = int(tokens.number())
        if kind == "IntervalTier":
            rows = [(tokens.number(), tokens.number(), tokens.text(), tokens.line) for _ in range(count)]
            tiers.append((name, rows))
        else:
            for _ in range(count):
                tokens.number(), tokens.text()
    tokens.finish()
    return tiers


def _named_tiers(tiers: list[Tier], speaker: str, name: str) -> list[Tier]:
    return [tier for tier in tiers if tier[0].lower() in (name.lower(), f"{speaker} - {name}".lower())]


def _phone_tiers(tiers: list[Tier], speaker: str) -> list[Tier]:
    named = [(match[1] or "", tier) for tier in tiers if (match := _PHONE_TIER.fullmatch(tier[0]))]
    owners = [(owner, tier) for owner, tier in named if not _is_word_tier(tier)]
    if owners:
        return [tier for owner, tier in owners if owner.lower() == speaker.lower()] or [t for _, t in owners]
    return tiers if len(tiers) == 1 and not _is_word_tier(tiers[0]) else []


def _interval_lines(labels: Labels, *, duration_s: float) -> list[str]:
    """Praat needs a tier without gaps, so gaps become empty intervals."""
    intervals: list[tuple[float, float, str]] = []
    reached, duration_s = 0.0, float(duration_s)
    for start, end, phone in zip(
        labels.starts_s.tolist(), labels.ends_s.tolist(), labels.phones, strict=True
    ):
        if start >= duration_s:
            break
        if start > reached:
            intervals.append((reached, start, ""))
        reached = min(end, duration_s)
        intervals.append((start, reached, phone))
    if reached < duration_s:
        intervals.append((reached, duration_s, ""))
    lines = [f"        intervals: size = {len(intervals)}"]
    for number, (start, end, phone) in enumerate(intervals, 1):
        lines += [
            f"        intervals [{number}]:",
            f"            xmin = {_decimal(start)}",
            f"            xmax = {_decimal(end)}",
            f"            text = {_quoted(phone)}",
        ]
    return lines


def textgrid_of_tiers(tiers: Mapping[str, Labels], *, duration_s: float) -> str:
    """In the long form."""
    end = f"xmax = {_decimal(duration_s)}"
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", "xmin = 0", end]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, labels) in enumerate(tiers.items(), 1):
        head = ['class = "IntervalTier"', f"name = {_quoted(name)}", "xmin = 0", end]
        lines += [f"    item [{number}]:", *(f"        {line}" for line in head)]
        lines += _interval_lines(labels, duration_s=duration_s)
    return "\n".join(lines) + "\n"


def textgrid_text(labels: Labels, *, duration_s: float, tier: str) -> str:
    return textgrid_of_tiers({tier: labels}, duration_s=duration_s)


def _decimal(time_s: float) -> str:
    """Never with an exponent, which some readers of TextGrids refuse."""
    return f"{time_s:.10f}".rstrip("0").rstrip(".")


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
