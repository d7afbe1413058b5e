"""What the audit makes of a recording's band, channels and fingerprint."""

import os
import pickle
from dataclasses import replace

import numpy as np
import pytest
import soxr

from audio.recordings import RATE, sndfile
from audio.speech import rounded, speech
from voxflow.audio import survey
from voxflow.base.errors import VoxflowError
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus.audit import audit, copies, examine
from voxflow.corpus.utterance import Corpus, Utterance

ANN, BOB = speech(128000, seed=1), speech(128000, seed=2)
CALL = np.c_[np.r_[ANN, 0 * BOB], np.r_[0 * ANN, BOB]]


class Folder:
    def __init__(self, root):
        self.root, self.cache, self.utterances = root, root / "work" / "audit.json", []

    def add(self, speaker, name, samples, *, rate=RATE, **more):
        path = self.root / f"{speaker}-{name}.wav"
        path.write_bytes(sndfile(rounded(samples), rate=rate))
        self.utterances.append(Utterance(speaker, name, str(path), **more))
        return str(path)

    def audit(self, *, skip_bad=False, **options):
        corpus = Corpus(str(self.root), "test", self.utterances)
        settings = CorpusSettings(path=corpus.root, skip_bad=skip_bad)
        return audit(corpus, settings, cache=self.cache, labels=False, known_phones=(), **options)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.fixture
def copied(folder):
    """The groups in a folder with a duplicate, a trimmed copy under another speaker, and a second take."""
    folder.add("ann", "1", ANN)
    folder.add("ann", "2", speech(128000, seed=1, take=1))
    folder.add("bob", "1", BOB)
    folder.add("bob", "2", ANN[20000:70000] / 2)
    folder.add("bob", "3", BOB)
    return [[("ann", "1"), ("bob", "2")], [("bob", "1"), ("bob", "3")]]


@pytest.fixture
def work(monkeypatch):
    """The name of each file that is read, and `search` for each search."""
    done, search = [], copies.shared_audio
    monkeypatch.setattr(examine, "survey", lambda p, **k: done.append(os.path.basename(p)) or survey(p, **k))
    monkeypatch.setattr(copies, "shared_audio", lambda prints: done.append("search") or search(prints))
    return done


def test_copies_are_grouped_and_named(folder, copied):
    result = folder.audit()
    assert result.copies == copied
    duplicate, copy = result.problems
    assert (duplicate.kind, duplicate.path) == ("duplicate", folder.utterances[4].path)
    assert (copy.severity, copy.kind, copy.path) == ("warning", "copy", folder.utterances[3].path)
    assert copy.message.endswith("ann-1.wav, which is listed under speaker ann.")


def test_spans_of_one_file_are_copies_only_if_they_overlap(folder):
    path = folder.add("ann", "all", ANN)
    folder.utterances = [
        Utterance("ann", str(k), path, span) for k, span in enumerate([(0, 2), (2, 4.5), (3, 6)])
    ]
    assert folder.audit().copies == [[("ann", "1"), ("ann", "2")]]


def test_a_rerun_neither_reads_nor_searches(folder, copied, work):
    cold = folder.audit()
    work.clear()
    next(folder.cache.parent.glob("*.fingerprints")).unlink()
    assert (folder.audit(), work) == (cold, [])


def test_a_new_file_is_searched_for_among_the_stored_fingerprints(folder, copied, work):
    folder.audit()
    work.clear()
    folder.add("cat", "1", BOB[333:] / 3)
    assert folder.audit().copies == [copied[0], [*copied[1], ("cat", "1")]]
    assert work == ["cat-1.wav", "search"]
    del folder.utterances[0]
    assert folder.audit().copies == [[*copied[1], ("cat", "1")]]


@pytest.mark.parametrize("damage", [lambda d: b"", lambda d: d[:-9], lambda d: d[:-900] + bytes(900)])
def test_damaged_fingerprints_are_taken_again(folder, copied, damage):
    folder.audit()
    (sidecar,) = folder.cache.parent.glob("*.fingerprints")
    sidecar.write_bytes(damage(sidecar.read_bytes()))
    del folder.utterances[1]
    assert folder.audit().copies == copied


def test_the_search_can_be_skipped_and_made_later(folder, copied, work):
    assert folder.audit(copies=False).copies == []
    assert "search" not in work
    assert folder.audit().copies == copied


def test_fingerprints_stay_out_of_what_jobs_get(folder):
    folder.add("ann", "1", np.tile(ANN, 5))
    assert len(pickle.dumps(folder.audit())) < 2000


def test_a_call_needs_a_channel(folder):
    path = folder.add("ann", "1", CALL)
    folder.add("bob", "1", np.c_[BOB, BOB / 2])
    for _ in range(2):
        with pytest.raises(
            VoxflowError, match=r"different talkers(.|\n)*--channel N.*corpus.channel.*`channel` col"
        ):
            folder.audit().raise_errors()
    result = folder.audit(skip_bad=True)
    assert [(p.kind, p.path) for p in result.left_out] == [("talkers apart", path)]
    assert [u.speaker for u in result.utterances] == ["bob"]


def test_each_channel_of_a_call_is_its_own_recording(folder):
    path = folder.add("ann", "1", CALL, channel=1)
    folder.utterances.append(Utterance("bob", "1", path, channel=2))
    for _ in range(2):
        result = folder.audit()
        assert (result.problems, result.copies) == ([], [])
        assert list(result.facts.values()) == [survey(path, channel=1), survey(path, channel=2)]
    folder.utterances[1] = replace(folder.utterances[1], channel=3)
    assert [(p.kind, p.path) for p in folder.audit().errors] == [("no channel", path)]


def test_upsampled_audio_counts_at_its_old_rate(folder):
    folder.add("ann", "1", ANN)
    path = folder.add("bob", "1", soxr.resample(soxr.resample(BOB, RATE, 8000), 8000, RATE))
    narrow, mixed = folder.audit().problems
    assert [(p.kind, p.path) for p in (narrow, mixed)] == [("narrow band", path), ("mixed rates", path)]
    assert "counts as 8000 Hz" in narrow.message
    assert "1 at 8000 Hz, 1 at 16000 Hz" in mixed.message
    assert folder.audit(used_rate=8000).problems == []


def test_rates_that_differ_above_the_used_band_are_no_finding(folder):
    folder.add("ann", "1", speech(8 * 44100, rate=44100), rate=44100)
    folder.add("bob", "1", soxr.resample(BOB, RATE, 48000), rate=48000)
    folder.add("cat", "1", ANN)
    assert folder.audit().problems == []
    assert [p.kind for p in folder.audit(used_rate=44100).problems] == ["narrow band", "mixed rates"]


@pytest.mark.parametrize(
    ("name", "length", "is_copy"),
    [
        ("sp0.9-seven_1", 8889, True),
        ("seven_1_speed_1.1", 7273, True),
        ("seven_1-Tempo110", 7273, True),
        ("seven_1_stretch_1.2", 9600, True),
        ("seven_1_pitch_-2", 8000, True),
        ("seven_1_pitch_shift_up", 8000, True),
        ("aug3_seven_1", 8000, True),
        ("seven_1_pitch_-2", 8500, False),
        ("sp0.9-seven_1", 8000, False),
        ("sp0.9-seven_2", 8889, False),
        ("seven_1_august", 8000, False),
        ("seven_1_sp2", 8000, False),
    ],
)
def test_a_name_and_a_length_give_away_an_augmented_word(folder, name, length, is_copy):
    folder.add("ann", "seven_1", ANN[8000:16000])
    folder.add("ann", name, BOB[8000 : 8000 + length])  # no sound in common, so the name must tell
    folder.add("bob", name, BOB[50000 : 50000 + length])
    assert folder.audit().copies == ([[("ann", "seven_1"), ("ann", name)]] if is_copy else [])
