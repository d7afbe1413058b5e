"""Forced alignment where the words are known, phone recognition otherwise."""

from dataclasses import replace
from typing import Literal

from voxflow.align.boundaries import correct, cover, place
from voxflow.align.pieces import LONGEST, Speech, cut_at_quiet, cut_between_words, find_speech, sounding_span
from voxflow.align.sphinx import RATE, SILENCE, Segment, Sphinx
from voxflow.align.words import spoken_words
from voxflow.base.arrays import Float32
from voxflow.labels import Labels

Method = Literal["aligned", "recognized"]

_MOST_WORDS_A_PIECE = 240  # eight a second


class Aligner:
    """Loads the model once and labels any number of recordings, each as if it were the first."""

    def __init__(self) -> None:
        self._sphinx = Sphinx()

    def label(self, samples: Float32, transcript: str | None) -> tuple[Labels, Method]:
        """Lower-case ARPAbet phones that cover mono 16 kHz `samples` without a gap.

        Where a transcript could not be used, the labels' `notes` say why.
        """
        start, end = sounding_span(samples)
        speech = find_speech(samples[start:end])
        words = spoken_words(transcript or "", self._sphinx.knows)
        segments, notes = None, {}
        if unknown := sum(not self._sphinx.knows(word) for word in words):
            notes["transcript words missing from the dictionary"] = unknown
        elif words and (segments := self._align(speech, words)) is None:
            notes["transcripts that did not fit the audio"] = 1
        method: Method = "aligned" if segments else "recognized"
        onsets = correct(place(segments or self._recognize(speech), speech), end_s=(end - start) / RATE)
        return replace(cover(onsets, span=(start, end), length=len(samples)), notes=notes), method

    def _recognize(self, speech: Speech) -> list[Segment]:
        return [
            segment
            for start, end in cut_at_quiet(speech)
            for segment in _delay(self._sphinx.recognize(speech.piece(start, end)), start)
        ]

    def _align(self, speech: Speech, words: list[str]) -> list[Segment] | None:
        """Aligning at one go costs frames x phones, so walk through audio and words together."""
        segments: list[Segment] = []
        start = said = 0
        while said < len(words):
            length, count = len(speech) - start, len(words) - said
            if length > LONGEST:
                ahead = words[said : said + _MOST_WORDS_A_PIECE]
                cut = cut_between_words(
                    self._sphinx.find_opening(speech.piece(start, start + LONGEST), ahead)
                )
                if cut is None:
                    return None
                length, count = cut
            if count:
                phones = self._sphinx.align(speech.piece(start, start + length), words[said : said + count])
                if not phones:
                    return None
                segments += _delay(phones, start)
            else:
                segments.append(Segment(SILENCE, start, start + length))
            start, said = start + length, said + count
        return [*segments, Segment(SILENCE, start, len(speech))]


def _delay(segments: list[Segment], frames: int) -> list[Segment]:
    return [Segment(name, start + frames, end + frames) for name, start, end in segments]
