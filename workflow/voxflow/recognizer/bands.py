"""The band of a bank. Narrow recordings cost only their own speaker, where the recipe allows that."""

from collections.abc import Mapping, Sequence

from voxflow.config.system import System
from voxflow.corpus.notes import listed
from voxflow.recognizer.recordings import Recording
from voxflow.system.bands import covers, usual_rate

Speakers = Mapping[str, Sequence[Recording]]


def _with_rates_from(lowest: int, recipe: System, speakers: Speakers) -> System:
    kept = (own for audio in speakers.values() for own in audio if own.content_rate >= lowest)
    return recipe.for_rates({rate for own in kept for rate in (own.source_rate, own.content_rate)})


def environments_for(rate: int, system: System) -> list[bool]:
    """Whether each one's models can hear audio of this rate."""
    return [covers(rate, system.front_ends(own)) for own in system.enroll_on.values()]


def resolved(recipe: System, speakers: Speakers) -> System:
    """With the band that most speakers have, if the others fit one of its environments; else with all's."""
    rates = sorted(map(usual_rate, speakers.values()))
    system = _with_rates_from(rates[len(rates) // 2], recipe, speakers)
    return system if any(environments_for(rates[0], system)) else _with_rates_from(rates[0], recipe, speakers)


def _too_narrow(rates: Mapping[str, int], system: System) -> dict[str, int]:
    lacking = {rate for rate in set(rates.values()) if not all(environments_for(rate, system))}
    return {name: rate for name, rate in rates.items() if rate in lacking}


def narrow_speakers(system: System, speakers: Speakers) -> dict[str, int]:
    """Those whose audio lacks the band of some environment, each with their rate."""
    return _too_narrow({name: usual_rate(audio) for name, audio in speakers.items()}, system)


def band_notes(known: Speakers, changed: Speakers, *, recipe: System) -> list[str]:
    """On what the `changed` speakers' narrow recordings mean."""

    def top_hz(system: System) -> float:
        return max(stream.features.band_hz[1] for stream in system.streams)

    if not changed:
        return []
    system, notes = resolved(recipe, {**known, **changed}), []
    if known and (after := top_hz(system)) < (before := top_hz(resolved(recipe, known))):
        notes.append(
            f"The new audio has a low sample rate, so the bank now hears everyone up to {after:g} Hz, not "
            f"{before:g} Hz, which can cost accuracy. Removing the speakers with such audio undoes that."
        )
    rates = {name: min(own.content_rate for own in audio) for name, audio in changed.items()}
    return notes + listed(
        f"These speakers have recordings that end below the bank's {top_hz(system):g} Hz, which "
        "train only the models for narrow audio. Recordings with a wider band would give better "
        "results",
        [*_too_narrow(rates, system)],
    )
