"""What one fingerprint or one recording cannot show: copied words, drowned bands and second voices."""

from itertools import product

import numpy as np
import pytest
import soxr

from audio.recordings import RATE, sndfile
from audio.speech import at_pitch, at_speed, at_tempo, filtered, hiss, lossy, rounded, speech
from voxflow.audio import read_audio, survey
from voxflow.audio.two_voices import FINE, parting
from voxflow.audio.voiceprint import voiced_frames
from voxflow.audio.waveforms import cut_words
from voxflow.base.errors import VoxflowError
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus import read_corpus
from voxflow.corpus.audit import audit, conversations, words

WORD = speech()[8000:15000]
TAKES = [speech(take=take)[8000:15000] for take in range(1, 6)]


def write(root, recordings):
    for name, samples in recordings.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / f"{name}.wav").write_bytes(sndfile(rounded(samples)))


def audited(root, *, cache=None, **settings):
    settings = CorpusSettings(path=str(root), layout="folders", **settings)
    return audit(read_corpus(settings), settings, cache=cache, labels=False, known_phones=())


@pytest.mark.parametrize(
    "copy",
    [
        at_pitch(WORD, 2),
        at_pitch(WORD, -3),
        at_tempo(WORD, 0.85),
        at_speed(WORD, 1.17),
        np.pad(at_pitch(WORD, 1), (20000, 9000)),
    ],
    ids=["higher", "lower", "slower", "faster", "higher and padded"],
)
def test_a_changed_word_is_a_copy_and_other_takes_are_not(tmp_path, copy):
    write(tmp_path, {"ann/a": WORD, "ann/b": copy} | {f"ann/c{k}": own for k, own in enumerate(TAKES)})
    assert audited(tmp_path).copies == [[("ann", "a"), ("ann", "b")]]


@pytest.mark.parametrize("start", [37, 1501, 3333])
@pytest.mark.parametrize("change", ["none", "opus", "mp3", "speed"])
def test_a_piece_of_a_word_is_a_copy_and_pieces_of_other_takes_are_not(tmp_path, change, start):
    changed = at_speed(WORD, 1.1) if change == "speed" else WORD
    if change in ("opus", "mp3"):
        (coded := tmp_path / "coded").write_bytes(lossy(WORD, change))
        changed = 32768 * read_audio(coded, rate=RATE)
    piece = slice(start, start + RATE // 10)
    others = {f"ann/c{k}": own[piece] for k, own in enumerate(TAKES)}
    write(tmp_path / "corpus", {"ann/a": WORD, "ann/b": -0.5 * changed[piece]} | others)
    assert audited(tmp_path / "corpus").copies == [[("ann", "a"), ("ann", "b")]]


def test_words_that_overlap_only_in_part_must_agree_closely():
    word = soxr.resample(speech(seed=2)[8000:15000].astype(np.float32), RATE, 8000)
    blurred = in_noise(word, seed=0, snr_db=25).astype(np.float32)
    start, end = np.cumsum(word**2).searchsorted(np.sum(word**2) * np.array([0.1, 0.9]))
    assert [*cut_words([word[:end], word[start:]])]
    assert [*cut_words([word, blurred[start:]])]
    assert not [*cut_words([word[:end], blurred[start:]])]


@pytest.mark.parametrize("snr_db", [20, 5])
def test_one_noise_in_several_takes_makes_no_waveforms_alike(snr_db):
    takes = [soxr.resample(in_noise(own, seed=0, snr_db=snr_db), RATE, 8000) for own in TAKES]
    assert not [*cut_words([own.astype(np.float32) for own in takes])]


def test_only_a_speaker_whose_words_changed_is_compared_again(tmp_path, monkeypatch):
    corpus, cache = tmp_path / "corpus", tmp_path / "audit.json"
    write(corpus, {"ann/a": WORD, "ann/b": at_pitch(WORD, 2), "bob/a": TAKES[0], "bob/b": TAKES[1]})
    first = audited(corpus, cache=cache)
    write(corpus, {"bob/c": TAKES[2]})
    read, excerpt = [], words.excerpt
    monkeypatch.setattr(words, "excerpt", lambda u, *a, **k: read.append(u.speaker) or excerpt(u, *a, **k))
    assert audited(corpus, cache=cache).copies == first.copies != []
    assert read == ["bob"] * 3


def test_real_digits_at_another_pitch_are_found(tmp_path, corpora):
    import soundfile

    paths = sorted((corpora / "digits").glob("*_theo_*.wav"))
    spoken = {f"theo/{own.stem}": soxr.resample(soundfile.read(own)[0] * 32768, 8000, RATE) for own in paths}
    copied = [*spoken][::5]
    write(tmp_path, spoken | {f"{name}b": at_pitch(spoken[name], 2) for name in copied})
    groups = [["/".join(own) for own in group] for group in audited(tmp_path).copies]
    assert len(groups) >= 9 and all(group in [[name, f"{name}b"] for name in copied] for group in groups)


def in_noise(samples, *, seed, snr_db=20):
    return samples + hiss(len(samples), level=samples.std() * 10 ** (-snr_db / 20), seed=seed)


def upsampled(samples):
    return soxr.resample(soxr.resample(samples.astype(float), RATE, 8000), 8000, RATE)


def test_upsampling_under_loud_noise_shows_in_several_recordings(tmp_path):
    wide = {f"train/ann/{k}": in_noise(speech(seed=k), seed=k) for k in range(6)}
    narrow = {f"test/ann/{k}": in_noise(upsampled(speech(seed=k)), seed=k) for k in range(6, 12)}
    write(tmp_path, wide | narrow)
    found = audited(tmp_path)
    roles = [u.fields["role"] for u in found.utterances if found.facts[u.id].content_rate == 8000]
    assert set(roles) == {"test"} and len(roles) >= 5
    assert len(roles) > sum(survey(tmp_path / f"{name}.wav").content_rate == 8000 for name in narrow)


def with_dull_room(seed):
    """Speech with its whole band, in a room whose noise ends at 5 kHz."""
    room = filtered(hiss(3 * RATE, level=100, seed=seed), lambda hz: hz < 4850)
    return np.r_[speech(RATE, seed=seed), np.zeros(2 * RATE)] + room


@pytest.mark.parametrize(("dull", "narrow"), [(1, 0), (2, 0), (6, 6)])
def test_a_step_in_the_pauses_alone_counts_only_if_it_is_common(tmp_path, dull, narrow):
    write(tmp_path, {f"ann/{k}": with_dull_room(k) if k < dull else speech(seed=k) for k in range(12)})
    assert survey(tmp_path / "ann/0.wav").content_rate == 10000
    assert sum(own.content_rate < RATE for own in audited(tmp_path).facts.values()) == narrow


def test_a_weak_sign_counts_beside_a_sure_one_of_its_rate(tmp_path):
    sure = soxr.resample(soxr.resample(speech(seed=1), RATE, 10000), 10000, RATE)
    write(tmp_path, {"ann/0": with_dull_room(0), "ann/1": sure, "ann/2": speech(seed=2)})
    assert [own.content_rate for own in audited(tmp_path).facts.values()] == [10000, 10000, RATE]


def turns(seeds):
    voices = [speech(24 * RATE, seed=seed).reshape(8, -1) for seed in seeds]
    return np.concatenate([voices[k % len(voices)][k] for k in range(8)])


def test_a_conversation_stops_with_remedies_that_work(tmp_path):
    write(tmp_path, {"ann/talk": turns([1, 2]), "bob/alone": turns([4])})
    with pytest.raises(VoxflowError, match=r"ann/talk.wav: The recording seems to hold two voices") as stop:
        audited(tmp_path, skip_bad=True).raise_errors()
    assert "bob" not in str(stop.value)
    assert not audited(tmp_path, assume_one_speaker=True).errors
    rows = [f"ann/talk.wav,ann,{start},{start + 3}" for start in range(0, 24, 6)]
    (tmp_path / "manifest.csv").write_text("\n".join(["path,speaker,start,end", *rows]))
    assert not audited(tmp_path).errors


def write_beside_other_recordings(root, long):
    """It is filed under speaker 1, who has 12 s more, as have speakers 6 and 7."""
    others = {seed: speech(36 * RATE, seed=seed)[24 * RATE :].reshape(4, -1) for seed in (1, 6, 7)}
    write(root, {f"{seed}/{k}": own for seed, files in others.items() for k, own in enumerate(files)})
    write(root, {"1/long": long})


def in_order(seeds):
    """3 s of each of these voices."""
    return np.concatenate([speech(36 * RATE, seed=seed).reshape(12, -1)[k] for k, seed in enumerate(seeds)])


def test_a_conversation_of_like_voices_shows_beside_the_speakers_other_recordings(tmp_path):
    corpus, cache, talk = tmp_path / "corpus", tmp_path / "audit.json", in_order([1, 5] * 4)
    write(corpus, {"1/long": talk, "6/0": speech(seed=6)})
    assert not audited(corpus, cache=cache).errors
    write_beside_other_recordings(corpus, talk)
    for _ in ("heard", "remembered"):
        (error,) = audited(corpus, cache=cache).errors
        assert (error.kind, error.path) == ("two voices", str(corpus / "1/long.wav"))


@pytest.mark.parametrize("snr_db", [60, 15])
def test_one_voice_passes_beside_its_other_recordings_despite_bursts_of_noise(tmp_path, snr_db):
    alone, in_burst = in_order([1] * 8), np.arange(24 * RATE) / RATE % 6 > 3
    write_beside_other_recordings(tmp_path, np.where(in_burst, in_noise(alone, seed=0, snr_db=snr_db), alone))
    assert not audited(tmp_path).errors


def test_sounds_that_do_not_take_turns_have_no_parting():
    def frames(samples):
        return voiced_frames(soxr.resample(samples.astype(np.float32), RATE, 8000), FINE)

    own, *others = (frames(speech(36 * RATE, seed=seed)[24 * RATE :]) for seed in (1, 6, 7))
    assert parting(frames(in_order([1, 5] * 4)), own, others) > conversations.PARTED
    assert parting(frames(in_order([1] * 4 + [5] * 4)), own, others) == 0


def with_pauses(sounds):
    parts = [part for own in sounds for part in (own, np.zeros(RATE * 6 // 10))]
    return np.concatenate(parts) + hiss(sum(map(len, parts)), level=3)


def test_real_word_lists_are_no_conversations(tmp_path, corpora):
    for speaker, digits in product(("george", "jackson", "lucas", "nicolas", "theo"), ("01234", "56789")):
        files = sorted(corpora.glob(f"digits/[{digits}]_{speaker}_*.wav"))
        said = with_pauses(32767 * read_audio(own, rate=RATE) for own in files)
        write(tmp_path, {f"{speaker}/{digits}": said})
    assert not audited(tmp_path).errors


def test_held_vowels_are_no_conversation(tmp_path):
    def vowel(formants_hz, seed):
        pitch_hz = 120 + np.interp(
            np.arange(4 * RATE), np.linspace(0, 4 * RATE, 9), hiss(9, level=3, seed=seed)
        )
        pulses = np.diff(np.cumsum(pitch_hz / RATE) // 1, prepend=0) + hiss(4 * RATE, level=0.02, seed=seed)
        return filtered(pulses, lambda hz: sum(1e5 / (1 + ((hz - own) / 80) ** 2) for own in formants_hz))

    vowels = [(700, 1100, 2500)] * 3 + [(300, 2200, 3000)] * 3
    write(tmp_path, {"ann/vowels": with_pauses(vowel(own, seed) for seed, own in enumerate(vowels))})
    assert not audited(tmp_path).errors


def test_a_weak_sign_of_two_voices_counts_only_if_it_is_common():
    def doubted(divisions):
        return conversations.doubted(divisions, [0] * len(divisions))

    assert doubted([0.55, 0.3, 0.3, 0.3]) == []
    assert doubted([0.55, 0.55, *[0.3] * 14]) == []
    assert doubted([0.55, 0.3, 0.55, 0.3]) == [0, 2]
    assert doubted([0.55, 0.7, *[0.3] * 14]) == [1]
