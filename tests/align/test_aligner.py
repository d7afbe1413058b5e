import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from voxflow.align import RATE, Aligner, require_aligner, sphinx
from voxflow.align.pieces import LONGEST, cut_between_words
from voxflow.align.sphinx import Segment
from voxflow.align.words import spoken_words
from voxflow.audio import read_audio
from voxflow.base.errors import VoxflowError
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus import read_corpus, read_transcript
from voxflow.corpus.phone_labels import read_labels
from voxflow.demo.synthesis import speak
from voxflow.demo.voices import draw_voice
from voxflow.labels import Labels

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "label_agreement.py"))
confusion, agreement = BENCHMARK["confusion"], BENCHMARK["agreement"]

TEXT = "She saw my shoe."
PHONES = ["sh", "iy", "s", "ao", "m", "ay", "sh", "uw"]
both_methods = pytest.mark.parametrize("transcript", [TEXT, None])


@pytest.fixture(scope="module")
def aligner():
    return Aligner()


def synthesize(times=1, seed=0):
    """TEXT, and its true labels."""
    rng = np.random.default_rng(seed)
    sentence = ["h#", *[*PHONES, "h#"] * times]
    samples, edges = speak(sentence, draw_voice(rng, female=False), rng, rate=RATE)
    return (samples / 32768).astype(np.float32), Labels(edges[:-1] / RATE, edges[1:] / RATE, tuple(sentence))


def spoken(labels):
    return [phone for phone in labels.phones if phone != "sil"]


def assert_covers(labels, samples):
    assert [*labels.starts_s, len(samples) / RATE] == [0, *labels.ends_s]
    assert (labels.ends_s > labels.starts_s).all()


def assert_same(first, second, *, delay_s=0.0):
    assert first.phones == second.phones
    np.testing.assert_allclose(first.starts_s[1:] + delay_s, second.starts_s[1:], atol=1e-9)


def test_alignment_finds_the_phones_where_they_are(aligner):
    samples, truth = synthesize()
    labels, method = aligner.label(samples, TEXT)
    assert (method, spoken(labels), labels.notes) == ("aligned", PHONES, {})
    assert_covers(labels, samples)
    assert agreement(confusion(truth, labels)) > 0.8


def test_recognition_finds_most_classes(aligner):
    samples, truth = synthesize(times=3)
    labels, method = aligner.label(samples, None)
    assert method == "recognized"
    assert_covers(labels, samples)
    assert agreement(confusion(truth, labels)) > 0.65


@pytest.mark.parametrize(
    ("transcript", "note"),
    [
        ("She saw my zzyzxq.", "transcript words missing from the dictionary"),
        ("She saw my 2 shoes.", "transcript words missing from the dictionary"),
        ("Bring black paper.", "transcripts that did not fit the audio"),
        (f"{TEXT} " * 8, "transcripts that did not fit the audio"),
        (f"{TEXT} " * 5000, "transcripts that did not fit the audio"),
        (" ... [noise] ", None),
    ],
    ids=["unknown", "digit", "other words", "too many", "far too many", "no words"],
)
def test_an_unusable_transcript_gives_recognition_and_says_why(aligner, transcript, note):
    samples, _ = synthesize()
    labels, method = aligner.label(samples, transcript)
    assert (method, labels.notes) == ("recognized", {note: 1} if note else {})
    assert_same(labels, aligner.label(samples, None)[0])


@both_methods
def test_earlier_files_change_nothing(aligner, transcript):
    samples, _ = synthesize()
    hum = np.sin(np.arange(2 * RATE, dtype=np.float32) / 5)
    aligner.label(hum, TEXT)
    aligner.label(np.random.default_rng(0).random(RATE, dtype=np.float32), None)
    assert_same(aligner.label(samples, transcript)[0], Aligner().label(samples, transcript)[0])


@both_methods
@pytest.mark.parametrize("gain", [0.0013, 32768])
def test_gain_changes_nothing(aligner, transcript, gain):
    samples, _ = synthesize()
    assert_same(aligner.label(samples, transcript)[0], aligner.label(samples * gain, transcript)[0])


@both_methods
def test_padding_only_delays_the_labels(aligner, transcript):
    samples, _ = synthesize()
    padded = np.pad(samples, (40 * RATE + 37, 12345))
    labels, _ = aligner.label(padded, transcript)
    assert_covers(labels, padded)
    assert_same(aligner.label(samples, transcript)[0], labels, delay_s=40 + 37 / RATE)


@pytest.mark.parametrize("transcript", [f"{TEXT} {TEXT}", None])
@pytest.mark.parametrize("level", [0, 1])
def test_a_long_pause_is_one_silence(aligner, transcript, level):
    samples, _ = synthesize()
    pause = np.random.default_rng(0).normal(0, level * samples[:800].std(), 70 * RATE).astype(np.float32)
    labels, _ = aligner.label(np.concatenate([samples, pause, samples]), transcript)
    longest = (labels.ends_s - labels.starts_s).argmax()
    assert labels.phones[longest] == "sil"
    assert 70 < labels.ends_s[longest] - labels.starts_s[longest] < 71


@both_methods
@pytest.mark.parametrize("length", [0, 1, 159, 160, 400, 800, 2000])
@pytest.mark.parametrize("level", [0, 1])
def test_silent_and_tiny_recordings_are_covered(aligner, transcript, length, level):
    samples = np.random.default_rng(0).normal(0, level, length).astype(np.float32)
    labels, method = aligner.label(samples, transcript)
    assert method == "recognized"
    assert_covers(labels, samples)
    assert level or not spoken(labels)


def test_samples_that_are_not_numbers_are_refused(aligner):
    with pytest.raises(VoxflowError, match="not finite"):
        aligner.label(np.full(RATE, np.nan, np.float32), None)


@pytest.mark.parametrize("transcript", [f"{TEXT} " * 34, None], ids=["aligned", "recognized"])
def test_a_long_recording_is_decoded_in_pieces(aligner, monkeypatch, transcript):
    samples, truth = synthesize(times=34)
    lengths, decode = [], sphinx._decode
    monkeypatch.setattr(
        sphinx, "_decode", lambda own, piece: (lengths.append(len(piece)), decode(own, piece))
    )
    labels, _ = aligner.label(samples, transcript)
    assert max(lengths) <= LONGEST < len(samples) / 160
    assert_covers(labels, samples)
    assert agreement(confusion(truth, labels)) > (0.8 if transcript else 0.65)
    assert not transcript or spoken(labels) == PHONES * 34


def test_a_cut_falls_in_the_longest_allowed_pause():
    words = [Segment("a", 900, 1200), Segment("b", 1210, 1800), Segment("c", 1840, 2700)]
    assert cut_between_words(words) == (1820, 2)
    assert cut_between_words([]) == (1750, 0)
    assert cut_between_words([Segment("a", 0, 2900)]) is None


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("\ufeffDON’T  ask,\r\nme!", "don't ask me"),
        ("“Well”—she said...'no'", "well she said no"),
        ("well-known blue-shoe Café", "well-known blue shoe cafe"),
        ("get 'em at nine a.m. [laughs] <unk>", "get 'em at nine a.m."),
        ("my shoe.She saw ' it", "my shoe she saw it"),
        ("salt & 25%", "salt & 25%"),
    ],
)
def test_transcripts_read_as_people_type_them(aligner, typed, words):
    assert spoken_words(typed, aligner._sphinx.knows) == words.split()


@pytest.mark.parametrize("call", [Aligner, require_aligner])
def test_a_missing_pocketsphinx_names_the_extra(monkeypatch, call):
    monkeypatch.setitem(sys.modules, "pocketsphinx", None)
    with pytest.raises(VoxflowError, match="`align` extra"):
        call()


def test_the_version_is_found_without_importing_pocketsphinx():
    code = "import sys, voxflow.align as a; print(a.require_aligner()[:2], 'pocketsphinx' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["5.", "False"]


def test_the_measure_leaves_out_closures_and_nothing_else():
    edges_s = np.array([0, 0.1, 0.2, 0.3, 0.4, 0.5])
    reference = Labels(edges_s[:-1], edges_s[1:], ("h#", "tcl", "t", "iy", "q"))
    automatic = Labels(edges_s[:4], edges_s[1:5], ("sil", "iy", "k", "spn"))
    counts = confusion(reference, automatic)
    assert (counts.sum(), agreement(counts)) == (40, 0.5)


def test_agreement_with_timit_s_own_labels(aligner, corpora):
    settings = CorpusSettings(path=str(corpora / "timit-sample"))
    aligned = recognized = 0
    for utterance in read_corpus(settings).utterances[::13]:
        samples = read_audio(utterance.path, rate=RATE)
        reference = read_labels(utterance, settings, rate=RATE)
        labels, method = aligner.label(samples, read_transcript(utterance))
        assert method == "aligned"
        aligned += confusion(reference, labels)
        recognized += confusion(reference, aligner.label(samples, None)[0])
    assert agreement(aligned) > 0.82
    assert agreement(recognized) > 0.76
