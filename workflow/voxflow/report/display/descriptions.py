"""Front ends, models, environments and degradations in the sentences of a methods text."""

from collections.abc import Iterable, Iterator, Sequence

from voxflow.config.degradation import Degradation
from voxflow.config.features import FrontEnd
from voxflow.config.kinds import Kind
from voxflow.config.system import Environment, Stream, System
from voxflow.report.wording import counted, either

_MOST_DESCRIBED = 6


def _sizes(parts: Iterable[Kind]) -> list[tuple[Kind, str]]:
    """The parts that differ in more than their size, each with its sizes in words."""
    found: dict[Kind, set[int | None]] = {}
    for part in parts:
        found.setdefault(part.unsized(), set()).add(part.size)
    return [
        (part, either(sorted(size for size in sizes if size is not None) or [""]))
        for part, sizes in found.items()
    ]


def _front_ends(front_ends: Iterable[FrontEnd]) -> Iterator[str]:
    """One that only adds to the steps in the brackets of an earlier one is told by those steps."""
    told: list[tuple[str, list[str]]] = []
    for own, sizes in _sizes(front_ends):
        sentence = own.describe(sizes)
        head, _, rest = sentence.partition(" (")
        steps = rest.removesuffix(").").split("; ")
        alike = [earlier for other, earlier in told if other == head]
        if len(alike) == 1 and set(alike[0]) < set(steps):
            added = "; ".join(step for step in steps if step not in alike[0])
            yield f"A variant of these {own.kind.upper()} features added: {added}."
        else:
            told.append((head, steps))
            yield sentence


def _spread(value: float, spread: float) -> str:
    return f"{value - spread:g} to {value + spread:g}" if spread else f"{value:g}"


def degradation_phrase(how: Degradation) -> str:
    """Its steps, in the order in which they are applied."""
    tilt = (how.tilt_db_per_octave, how.tilt_spread_db_per_octave)
    edges = [f"{side} {hz:g} Hz" for side, hz in (("below", how.low_hz), ("above", how.high_hz)) if hz]
    steps = [
        how.rt60_s
        and f"reverberation of {_spread(how.rt60_s, how.rt60_spread_s)} s with the direct sound at "
        f"{how.direct_db:g} dB",
        any(tilt) and f"a tilt of {_spread(*tilt)} dB an octave",
        how.equalizer_db and f"a random response of {how.equalizer_db:g} dB",
        how.noise and f"{how.noise} noise at {_spread(how.snr_db, how.snr_spread_db)} dB SNR",
        edges and f"cut {' and '.join(edges)}",
        how.codec and {"mulaw": "a mu-law codec", "alaw": "an A-law codec"}[how.codec],
    ]
    return ", ".join(str(step) for step in steps if step) or "as recorded"


def _environment(name: str, own: Environment, stream: Stream) -> str:
    text = f"`{name}` ({'; '.join(map(degradation_phrase, own.copies.values()))})"
    if (used := own.front_end(stream)) == stream.features:
        return text
    sizes = used.model_dump(include={"coefficients", "filters"})
    band = "a band from {:g} to {:g} Hz".format(*used.band_hz)
    return f"{text}, with {either([*(f'{count} {what}' for what, count in sizes.items()), band], 'and')}"


def _enrolment(system: System) -> Iterator[str]:
    usual = [stream for stream in system.streams if not stream.copies]
    if usual and system.enroll_on != System().enroll_on:
        each = [_environment(name, own, usual[0]) for name, own in system.enroll_on.items()]
        yield f"Models were trained on pooled copies of the training audio for {either(each, 'and for')}."
    for name, stream in system.fuse.items():
        if stream.copies:
            copies = "; ".join(map(degradation_phrase, stream.copies.values()))
            yield f"The stream `{name}` pooled its own copies in every environment ({copies})."
    if system.recipe and system.fuse:
        weights = (f"{stream.weight:g} for `{name}`" for name, stream in system.fuse.items())
        yield f"The streams' weights were fixed beforehand, at {either(weights, 'and')}."
    if system.enroll_most_s:
        yield f"Of a speaker with over {system.enroll_most_s:g} s of training audio, a sample was kept."
    if system.background_most_s:
        yield (
            f"Of more than 100 speakers with over {system.background_most_s:g} s of audio, an even sample "
            "trained the backgrounds."
        )
    if system.enroll_piece_s:
        yield (
            f"Training files were cut into pieces of about {system.enroll_piece_s:g} s, each degraded and "
            "normalised alone."
        )
    if system.copies_quickly:
        yield (
            "For filter-bank cepstra, training copies without reverberation were degraded in the spectrum of "
            "each frame, where a codec became a band limit and noise."
        )
    if len(system.enroll_on) > 1:
        picker = system.picker
        yield (
            f"Each test file was scored in the environment whose mixture of {picker.components} Gaussians "
            f"over {picker.features.name.upper()} fitted it best."
        )


def _capped(sentences: Iterable[str]) -> list[str]:
    distinct = list(dict.fromkeys(sentences))
    more = len(distinct) - _MOST_DESCRIBED
    return distinct[:_MOST_DESCRIBED] + (
        [f"The config lists {counted(more, 'further variant')}."] if more > 0 else []
    )


def system_paragraphs(systems: Sequence[System]) -> list[str]:
    """Of resolved systems: a paragraph for the plain ones, and one for each recipe."""
    paragraphs = []
    for recipe in sorted({system.recipe for system in systems}):
        own = [system for system in systems if system.recipe == recipe]
        streams = [stream for system in own for stream in system.streams]
        enrolments = [" ".join(_enrolment(system)) for system in own]
        some = "In some systems, " if len(set(enrolments)) > 1 else ""
        sentences = [
            *([f"The recipe `{recipe}` was as follows."] if recipe else []),
            *_capped(_front_ends(stream.features for stream in streams)),
            *_capped(model.describe(sizes) for model, sizes in _sizes(stream.model for stream in streams)),
            *_capped(some + text[0].lower() + text[1:] if some else text for text in enrolments if text),
        ]
        paragraphs.append(" ".join(sentences))
    return paragraphs
