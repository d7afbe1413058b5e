"""Front ends, models, environments and degradations in the sentences of a methods text."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from voxflow.config.degradation import Degradation
from voxflow.config.features import FrontEnd
from voxflow.config.model import Model
from voxflow.config.system import Environment, System
from voxflow.report.analysis.names import setting_text
from voxflow.report.wording import counted, either

Part = TypeVar("Part", FrontEnd, Model)
_MOST_DESCRIBED = 6
_AMPLITUDE = {"peak": ", scaled by its peak", "energy": ", scaled by its mean filter energy", "none": ""}
_SILENCE = {
    "cut": "cut out before framing",
    "remove": "dropped",
    "trim": "or near the noise level dropped where over 0.5 s from speech",
}
_SPELT_OUT = {
    *("kind", "coefficients", "c0", "sample_rate", "amplitude", "silence", "silence_db", "silence_block_ms"),
    *("preemphasis", "frame_ms", "hop_ms", "window", "filters", "low_hz", "high_hz", "log_base", "floor_db"),
    *("lpc_order", "deltas", "delta_coefficients", "normalize", "mean_share", "pitch", "mel_break_hz"),
    "filter_scale",
}
"""The front end's settings that have a phrase. Any other that was changed is given by its name."""
_CEPSTRA = {"mfcc": "mel-frequency", "lfcc": "linear-frequency", "lpcc": "linear-prediction"}


def _sizes(parts: Iterable[Part], size: str) -> list[tuple[Part, str]]:
    """The parts that differ in more than their size, each with its sizes in words."""
    found: dict[Part, set[int]] = {}
    for part in parts:
        found.setdefault(part.without([size]), set()).add(getattr(part, size))
    return [(part, either(sorted(sizes))) for part, sizes in found.items()]


def _band(own: FrontEnd) -> str:
    return f"from {own.low_hz:g} to {own.high_hz or own.rate / 2:g} Hz"


def _front_end_steps(own: FrontEnd) -> Iterator[str]:
    yield f"audio at {own.rate} Hz{_AMPLITUDE[own.amplitude]}"
    if own.silence != "keep":
        how = _SILENCE[own.silence]
        yield f"{own.silence_block_ms:g} ms blocks {own.silence_db:g} dB or more under the reference {how}"
    yield f"pre-emphasis {own.preemphasis:g}"
    yield f"{own.frame_ms:g} ms {own.window.capitalize()} frames every {own.hop_ms:g} ms"
    if own.kind == "lpcc":
        order = f"order {own.lpc_order}" if own.lpc_order else "the same order"
        yield f"an autocorrelation predictor of {order}, {_band(own)}"
    else:
        area = " of equal area" * (own.filter_scale == "area")
        scale = f", on a mel scale that bends at {own.mel_break_hz:g} Hz" * ("mel_break_hz" in own.changed())
        yield f"{own.filters} triangular filters{area} {_band(own)}{scale}"
        yield f"logarithms to base {own.log_base}"
        if own.floor_db is not None:
            yield f"a spectral floor {own.floor_db:g} dB under the mean"
    if own.deltas:
        leading = f" of the leading {own.delta_coefficients} coefficients" * bool(own.delta_coefficients)
        yield f"{('first', 'first and second')[own.deltas - 1]} differences{leading}"
    if own.normalize != "none":
        share = f"{100 * own.mean_share:g}% of " * (own.mean_share < 1)
        yield f"{share}each file's mean removed" + " and its variance normalised" * (own.normalize != "mean")
    if own.pitch:
        yield "the log of the pitch appended"
    yield from (f"{name} {setting_text(v)}" for name, v in own.changed().items() if name not in _SPELT_OUT)


def _front_ends(front_ends: Iterable[FrontEnd]) -> Iterator[str]:
    """One that only adds steps to an earlier one of its kind is told by those steps."""
    told: list[tuple[str, list[str]]] = []
    for own, sizes in _sizes(front_ends, "coefficients"):
        head = f"{own.kind.upper()} features were {sizes} {_CEPSTRA.get(own.kind, own.kind)} cepstra"
        head, steps = head + " and c0" * own.c0, list(_front_end_steps(own))
        alike = [earlier for other, earlier in told if other == head]
        if len(alike) == 1 and set(alike[0]) < set(steps):
            added = "; ".join(step for step in steps if step not in alike[0])
            yield f"A variant of these {own.kind.upper()} features added: {added}."
        else:
            told.append((head, steps))
            yield f"{head} ({'; '.join(steps)})."


def _model(own: Model, sizes: str) -> str:
    if own.kind == "vq":
        return (
            f"Codebooks of {sizes} codewords were trained by LBG and scored by mean {own.distance} distance."
        )
    start = "an LBG codebook" if own.start == "lbg" else "random frames"
    start += " with unit variances" * (own.start_variance == "unit")
    passes = f"up to {own.iterations}" if own.tolerance else str(own.iterations)
    trained = (
        f"started from {start} and trained by {passes} EM passes, with variances floored at "
        f"{own.variance_floor:g} of the data's"
    )
    if own.kind == "gmm":
        return f"Mixtures of {sizes} Gaussians with {own.covariance} covariances were {trained}."
    adapted = "means" if own.adapt == "means" else "weights, means and variances"
    use = {
        "map": f"Each speaker's {adapted} were adapted from it by MAP (relevance {own.relevance:g}), and "
        "a frame scored its log-likelihood ratio against the background.",
        "hardmap": "It was refitted with full covariances and one component a frame, and adapted to each "
        f"speaker by MAP (relevance {own.relevance:g}; {own.covariance_relevance:g} for covariances). A "
        "frame scored the log of the speaker's posterior among the enrolled speakers over chance, plus "
        f"a floor of {own.posterior_floor:g} inside the log.",
        "supervector": f"Mean supervectors of {own.segment_frames}-frame segments were projected by LDA onto "
        f"at most {own.dimensions} directions (shrinkage {own.shrinkage:g}), and scored linearly.",
    }
    return (
        f"For `{own.kind}`, a background of {sizes} diagonal Gaussians was {trained}, on up to "
        f"{own.background_frames:,} training frames drawn equally from the speakers. {use.get(own.kind, '')}"
    ).rstrip()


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


def _environment(name: str, own: Environment, base: FrontEnd) -> str:
    text = f"`{name}` ({'; '.join(map(degradation_phrase, own.copies.values()))})"
    if (used := own.front_end(base)) == base:
        return text
    filters = f" of {used.filters} filters" * (used.kind != "lpcc")
    return f"{text}, with {used.coefficients} cepstra{filters} {_band(used)}"


def _enrolment(system: System) -> Iterator[str]:
    if system.enroll_on != System().enroll_on:
        base = system.streams[0].features
        each = [_environment(name, own, base) for name, own in system.enroll_on.items()]
        yield f"Models were trained on pooled copies of the training audio for {either(each, 'and for')}."
    if system.enroll_piece_s:
        yield (
            f"Training files were cut into pieces of about {system.enroll_piece_s:g} s, each degraded and "
            "normalised alone."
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
    return distinct[:_MOST_DESCRIBED] + [f"The config lists {counted(more, 'further variant')}."] * (more > 0)


def system_paragraphs(systems: Sequence[System]) -> list[str]:
    """Of resolved systems: a paragraph for the plain ones, and one for each recipe."""
    paragraphs = []
    for recipe in sorted({system.recipe for system in systems}):
        own = [system for system in systems if system.recipe == recipe]
        streams = [stream for system in own for stream in system.streams]
        enrolments = [" ".join(_enrolment(system)) for system in own]
        some = "In some systems, " * (len(set(enrolments)) > 1)
        sentences = [
            *[f"The recipe `{recipe}` was as follows."] * bool(recipe),
            *_capped(_front_ends(stream.features for stream in streams)),
            *_capped(_model(*sized) for sized in _sizes((stream.model for stream in streams), "components")),
            *_capped(some + text[0].lower() + text[1:] if some else text for text in enrolments if text),
        ]
        paragraphs.append(" ".join(sentences))
    return paragraphs
