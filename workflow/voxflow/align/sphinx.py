"""The calls into pocketsphinx. Each decodes one piece of audio, as rows of 10 ms: (frames, HOP)."""

import math
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from voxflow.base.arrays import Float32
from voxflow.base.errors import VoxflowError

RATE = 16000
FRAMES_PER_S = 100
HOP = RATE // FRAMES_PER_S
SILENCE = "sil"

_FILLERS = {"SIL": SILENCE, "+NSN+": SILENCE, "+SPN+": "spn"}
_PEAK = 16000
# The search often finds a path through the wrong words too. In the decoder's log units, right transcripts
# score about -11 a frame (-21 in loud noise) and another sentence's about -53.
_WORST_SCORE_A_FRAME = -35
_MISSING = (
    "Automatic labels need pocketsphinx, which comes with voxflow's `align` extra. "
    "Install that extra (pip install -e '.[align]' in voxflow's folder), or set corpus.labels: files."
)


class Segment(NamedTuple):
    """A phone or a word over the frames from `start` up to, but not including, `end`."""

    name: str
    start: int
    end: int


def require_aligner() -> str:
    """The installed version of pocketsphinx, found without importing it."""
    from importlib.metadata import version

    if find_spec("pocketsphinx") is None:
        raise VoxflowError(_MISSING)
    return version("pocketsphinx")


def dictionary_path() -> str:
    require_aligner()
    import pocketsphinx

    return str(pocketsphinx.get_model_path("en-us/cmudict-en-us.dict"))


class Sphinx:
    """One loaded model. No call's result depends on the calls before it."""

    def __init__(self) -> None:
        require_aligner()
        import pocketsphinx

        self._decoder = pocketsphinx.Decoder(
            lm=None,
            loglevel="FATAL",
            bestpath=False,  # its word boundaries are not always ones that the phone pass can meet
            silprob=0.5,  # at the default, a short pause is swallowed by the word beside it
            wip=1.0,
            topn=5,
            # Narrower beams lose the right path in noise.
            beam=1e-100,
            pbeam=1e-100,
            wbeam=1e-80,
        )
        # Free phones have no path to lose, so a narrow beam only saves time.
        _add_phone_search(self._decoder, beam=1e-10, pbeam=1e-10)

    def knows(self, word: str) -> bool:
        return self._decoder.lookup_word(word) is not None

    def recognize(self, piece: Float32) -> list[Segment]:
        """The likeliest phones."""
        self._decoder.activate_search("phones")
        _decode(self._decoder, piece)
        return [Segment(_phone(name), start, end) for name, start, end in self._segments()]

    def align(self, piece: Float32, words: list[str]) -> list[Segment] | None:
        """The phones of `words`, or None if the audio cannot be read as just those words."""
        if 3 * len(words) > len(piece):  # a phone takes at least three frames
            return None
        self._decoder.set_align_text(" ".join(words))
        _decode(self._decoder, piece)
        if len(self._words()) != len(words):
            return None
        try:
            self._decoder.set_alignment()
            _decode(self._decoder, piece)
        except RuntimeError:
            return None
        segments, score, frames = [], 0, 0
        for phone in self._decoder.get_alignment().phones():
            segments.append(Segment(_phone(phone.name), phone.start, phone.start + phone.duration))
            if phone.name not in _FILLERS:
                score, frames = score + phone.score, frames + phone.duration
        return segments if score > _WORST_SCORE_A_FRAME * frames else None

    def find_opening(self, piece: Float32, words: list[str]) -> list[Segment]:
        """As many of the first `words` as the piece holds."""
        final = len(words) + 1
        onward = [(i, i + 1, 1.0, word) for i, word in enumerate(words)]
        stop = [(i, final, 1.0) for i in range(final)]
        self._decoder.add_fsg("opening", self._decoder.create_fsg("opening", 0, final, [*onward, *stop]))
        self._decoder.activate_search("opening")
        _decode(self._decoder, piece)
        return self._words()

    def _segments(self) -> list[Segment]:
        return [Segment(s.word, s.start_frame, s.end_frame + 1) for s in self._decoder.seg() or ()]

    def _words(self) -> list[Segment]:
        """Without `<sil>`, `[NOISE]` and the grammar's `(NULL)` steps."""
        return [segment for segment in self._segments() if segment.name[0] not in "<[("]


class WordsAgainstPhones:
    """Decodes a piece both as running English and as any phones."""

    def __init__(self) -> None:
        require_aligner()
        import pocketsphinx

        # Scores are relative to the best state that was tried, so both searches must try them all.
        self._decoder = pocketsphinx.Decoder(
            loglevel="FATAL", fwdflat=False, bestpath=False, compallsen=True, maxhmmpf=3000
        )
        self._words = self._decoder.current_search()
        _add_phone_search(self._decoder)

    def compare(self, piece: Float32) -> tuple[float, int]:
        """The lead of the words' acoustic score over the phones', and the frames that hold phones."""
        scores = []
        for search in (self._words, "phones"):
            self._decoder.activate_search(search)
            _decode(self._decoder, piece)
            if not (segments := [*(self._decoder.seg() or ())]):
                return 0, 0
            scores.append(sum(math.log(max(s.ascore, 1e-300), 1.0001) for s in segments))
        frames = sum(s.end_frame + 1 - s.start_frame for s in segments if s.word not in _FILLERS)
        return scores[0] - scores[1], frames


def _add_phone_search(decoder: Any, **beams: float) -> None:
    import pocketsphinx

    # A search keeps the settings that it was made with. A light language weight suits phones.
    settings = {"lw": 1.5, **beams}
    for_words = {name: decoder.config[name] for name in settings}
    for name, value in settings.items():
        decoder.config[name] = value
    decoder.add_allphone_file("phones", pocketsphinx.get_model_path("en-us/en-us-phone.lm.bin"))
    for name, value in for_words.items():
        decoder.config[name] = value


def _decode(decoder: Any, piece: Float32) -> None:
    levelled = piece.astype(np.float64) * (_PEAK / float(np.abs(piece).max()))
    # Forget the cepstral mean and the noise estimate of the last piece.
    decoder.reinit_feat()
    decoder.start_utt()
    decoder.process_raw(np.rint(levelled).astype("<i2").tobytes(), full_utt=True)
    decoder.end_utt()


def _phone(name: str) -> str:
    return _FILLERS.get(name, name.lower())
