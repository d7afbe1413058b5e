import json
import os
from dataclasses import replace

import numpy as np
import pytest

from audio.recordings import sndfile, sphere, voice, wav
from audio.speech import speech
from voxflow.audio import survey
from voxflow.base.errors import VoxflowError
from voxflow.base.stamps import stamp
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus.audit import audit, examine, summarize
from voxflow.corpus.utterance import Corpus, Utterance

PHN = "0 8000 h#\n8000 30000 aa\n30000 48000 n\n"
PHONES = {"h#", "sil", "aa", "n"}


class Folder:
    """Two speakers with three labelled recordings each, and nothing wrong."""

    def __init__(self, tmp_path):
        self.root, self.cache = tmp_path / "corpus", tmp_path / "results" / "audit.json"
        self.utterances = []
        for seed, (speaker, name) in enumerate((s, n) for s in ("ann", "bob") for n in "123"):
            audio = self.write(f"{speaker}/{name}.wav", wav(speech(seed=seed)))
            labels = self.write(f"{speaker}/{name}.phn", PHN)
            self.utterances.append(Utterance(speaker, name, audio, label_path=labels))

    def write(self, name, data):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return str(self.root / name)

    def audit(self, *, labels=True, known_phones=PHONES, code_key="", **settings):
        corpus = Corpus(str(self.root), "test", self.utterances)
        settings = CorpusSettings(path=corpus.root, **settings)
        return audit(
            corpus, settings, cache=self.cache, labels=labels, known_phones=known_phones, code_key=code_key
        )

    def found(self, problems):
        return [(p.severity, p.kind, os.path.relpath(p.path, self.root)) for p in problems]


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.fixture
def reads(monkeypatch):
    """The names of the files that get read."""
    names = []
    real_survey, real_labels = examine.survey, examine.read_labels

    def note(path):
        names.append("/".join(path.split("/")[-2:]))

    monkeypatch.setattr(examine, "survey", lambda path, **k: note(path) or real_survey(path, **k))
    monkeypatch.setattr(
        examine, "read_labels", lambda u, *a, **k: note(u.label_path) or real_labels(u, *a, **k)
    )
    return names


def test_a_clean_corpus_has_no_findings_and_is_not_written_to(folder):
    before = {str(path): stamp(path) for path in folder.root.rglob("*.*")}
    result = folder.audit()
    result.raise_errors()
    assert (result.problems, result.left_out, result.utterances) == ([], [], folder.utterances)
    assert result.facts == {u.id: survey(u.path) for u in folder.utterances}
    assert result.label_digests.keys() == result.facts.keys()
    assert result.stamps == before == {str(path): stamp(path) for path in folder.root.rglob("*.*")}


def spoil(folder):
    folder.write("ann/1.wav", wav(speech())[:50000])
    folder.write("ann/2.wav", wav(0 * speech()))
    folder.write("ann/3.wav", "not audio")
    folder.write("bob/1.phn", "0 8000 h#\n9000 8500 aa\n")
    return [
        ("truncated", "ann/1.wav"),
        ("silent", "ann/2.wav"),
        ("unreadable", "ann/3.wav"),
        ("bad labels", "bob/1.phn"),
    ]


def test_all_errors_come_at_once_and_again_on_a_warm_run(folder):
    expected = spoil(folder)
    for _ in range(2):
        result = folder.audit()
        assert folder.found(result.errors) == [("error", *item) for item in expected]
        with pytest.raises(VoxflowError) as caught:
            result.raise_errors()
        for words in [*(name for _, name in expected), "line 2", "corpus.skip_bad: true"]:
            assert words in str(caught.value)


def test_skip_bad_lists_what_it_leaves_out(folder):
    expected = spoil(folder)
    result = folder.audit(skip_bad=True)
    result.raise_errors()
    assert folder.found(result.left_out) == [("warning", *item) for item in expected]
    assert [u.id for u in result.utterances] == [("bob", "1"), ("bob", "2"), ("bob", "3")]
    assert list(result.label_digests) == [("bob", "2"), ("bob", "3")]
    assert [p.message for p in result.problems] == ["Speaker ann has no usable recording."]


def test_skip_bad_cannot_leave_nothing(folder):
    for u in folder.utterances:
        os.unlink(u.path)
    with pytest.raises(VoxflowError, match="No recording can be used"):
        folder.audit(skip_bad=True).raise_errors()


def test_warnings_about_sound_do_not_stop_a_run(folder):
    folder.write("ann/1.wav", wav(np.clip(speech() * 4.0, -32768, 32767)))
    folder.write("ann/3.wav", sndfile(speech(24000, rate=8000), rate=8000))
    folder.write("bob/1.wav", sphere(speech(seed=1).tobytes()))
    folder.write("bob/2.wav", wav(np.pad(speech(4000, seed=8), 80000)))
    folder.write("bob/3.wav", wav(speech(4000, seed=9)))
    result = folder.audit(labels=False)
    result.raise_errors()
    assert folder.found(result.problems) == [
        ("warning", "clipped", "ann/1.wav"),
        ("warning", "duplicate", "bob/1.wav"),
        ("warning", "mixed rates", "ann/3.wav"),
        ("warning", "little speech", "bob/1.wav"),
    ]
    assert "ann/2.wav, which is listed under speaker ann" in result.problems[1].message
    assert "1 at 8000 Hz, 5 at 16000 Hz" in result.problems[2].message
    assert result.label_digests == {}


def test_segments_are_judged_one_by_one_and_a_broken_recording_once(folder):
    path = folder.write("long.wav", wav(np.concatenate([voice(96000), np.zeros(16000)])))
    spans = [(0, 3), (3, 6), (6, 7), (8, 9)]
    folder.utterances = [Utterance("ann", str(span), path, span) for span in spans]
    result = folder.audit(labels=False)
    assert [p.kind for p in result.problems] == ["silent", "bad segment"]
    assert "from 6 to 7 s" in result.problems[0].message
    assert len({facts.digest for facts in result.facts.values()}) == 2
    folder.write("long.wav", "broken")
    assert len(folder.audit(labels=False).errors) == 1


def test_warnings_about_labels(folder):
    folder.write("ann/1.phn", "0 24000 aa\n")
    folder.write("ann/2.phn", "0 8000 zz\n8000 8000 n\n8000 30100 aa\n30000 48000 n\n")
    folder.write("ann/3.phn", "0 16000 zz\n16000 52000 aa\n")
    folder.utterances[3] = replace(folder.utterances[3], label_path=None)
    result = folder.audit()
    assert folder.found(result.problems) == [
        ("warning", "partial labels", "ann/1.phn"),
        ("warning", "label overrun", "ann/3.phn"),
        ("warning", "missing labels", "bob/1.wav"),
        ("warning", "unknown phones", "ann/2.phn"),
        ("warning", "repaired labels", "ann/2.phn"),
    ]
    assert "1 other file: 'zz' (1.50 s)" in result.problems[3].message
    assert "overlaps trimmed (1), zero-length labels dropped (1)" in result.problems[4].message
    assert len(result.label_digests) == 5


def test_a_corpus_without_labels_gets_one_warning(folder):
    folder.utterances = [replace(u, label_path=None) for u in folder.utterances]
    assert folder.found(folder.audit().problems) == [("warning", "no labels", ".")]


@pytest.mark.parametrize("rate", [8000, 32000, 44100])
@pytest.mark.parametrize("skip_bad", [False, True])
def test_a_wrong_label_rate_stops_with_the_right_one(folder, rate, skip_bad):
    for seed, u in enumerate(folder.utterances):
        folder.write(u.path, wav(speech(3 * rate, seed=seed, rate=rate), rate=rate))
    with pytest.raises(VoxflowError) as caught:
        folder.audit(skip_bad=skip_bad).raise_errors()
    lines = str(caught.value).splitlines()
    assert len(lines) == 3
    assert "5 other files" in lines[1]
    assert lines[2].endswith("Set corpus.label_rate: 16000.")
    assert folder.audit(label_rate=16000).problems == []


def test_one_resampled_file_shows_the_label_rate_too(folder):
    folder.write("bob/2.wav", wav(speech(96000, rate=32000), rate=32000))
    assert folder.found(folder.audit().errors) == [("error", "label rate", "bob/2.phn")]


def test_labels_of_a_longer_recording_are_not_used(folder):
    folder.write("bob/2.wav", wav(speech(24000)))
    assert folder.found(folder.audit().errors) == [("error", "label length", "bob/2.phn")]
    result = folder.audit(skip_bad=True)
    assert ("bob", "2") in result.facts
    assert ("bob", "2") not in result.label_digests


def test_a_label_digest_follows_the_intervals_not_the_bytes(folder):
    folder.write("ann/2.phn", PHN.upper().replace("\n", "\r\n"))
    folder.write("ann/3.phn", PHN.replace("30000", "30001"))
    folder.write("bob/1.phn", PHN.replace("aa", "n"))
    first, *others = list(folder.audit().label_digests.values())[:4]
    assert [other == first for other in others] == [True, False, False]


def test_one_ctm_labels_many_and_its_phone_table_counts(folder):
    lines = [f"{u.speaker}_{u.name} 1 0 {3 - i / 100} 1\n" for i, u in enumerate(folder.utterances)]
    path = folder.write("all.ctm", "".join(lines))
    folder.write("phones.txt", "aa 1\n")
    folder.utterances = [replace(u, label_path=path) for u in folder.utterances]
    before = set(folder.audit().label_digests.values())
    assert len(before) == 6
    folder.write("phones.txt", "n 1\n")
    assert len(before | set(folder.audit().label_digests.values())) == 12


def test_a_warm_audit_reads_and_writes_nothing(folder, reads):
    folder.write("ann/1.phn", "0 8000 zz\n8000 8000 n\n")
    cold = folder.audit()
    assert len(reads) == 12
    written = stamp(folder.cache)
    assert folder.audit() == cold
    assert (len(reads), stamp(folder.cache)) == (12, written)
    assert json.loads(folder.cache.read_text())["format"]


def test_an_edit_is_seen_though_size_and_mtime_stay(folder, reads):
    before = folder.audit()
    path = folder.utterances[0].path
    _, mtime_ns, _ = stamp(path)
    folder.write(path, wav(speech(seed=99)))
    os.utime(path, ns=(mtime_ns, mtime_ns))
    reads.clear()
    assert folder.audit().facts["ann", "1"].digest != before.facts["ann", "1"].digest
    assert reads == ["ann/1.wav"]


def test_an_edit_during_the_audit_is_seen_by_jobs_and_the_next_run(folder, monkeypatch):
    path = folder.utterances[0].path

    def survey_then_edit(name, **options):
        facts = survey(name, **options)
        if name == path:
            folder.write(path, wav(speech(seed=99)))
        return facts

    with monkeypatch.context() as patch:
        patch.setattr(examine, "survey", survey_then_edit)
        assert folder.audit().stamps[path] != stamp(path)
    assert folder.audit().facts["ann", "1"] == survey(path)


@pytest.mark.parametrize(
    ("change", "count"),
    [
        ({"code_key": "new"}, 12),
        ({"label_rate": 16000}, 6),
        ({"label_tier": "x"}, 6),
        ({"phone_set": "ipa"}, 6),
        ({"known_phones": {"aa"}}, 6),
        ({"skip_bad": True}, 0),
    ],
)
def test_what_a_setting_makes_it_read_again(folder, reads, change, count):
    folder.audit()
    reads.clear()
    folder.audit(**change)
    assert len(reads) == count


@pytest.mark.parametrize(
    "damage",
    [
        lambda d: b"",
        lambda d: d[:200],
        lambda d: b"[]",
        lambda d: b"\xff" * 99,
        lambda d: d.replace(b"48000", b"47000"),
    ],
)
def test_a_damaged_cache_is_rebuilt(folder, damage):
    cold, data = folder.audit(), folder.cache.read_bytes()
    folder.cache.write_bytes(damage(data))
    assert folder.audit() == cold
    assert folder.cache.read_bytes() == data


def test_a_cache_that_cannot_be_written_is_done_without(folder):
    folder.cache.parent.write_text("a file")
    assert len(folder.audit().facts) == 6


def test_corpora_share_a_cache(folder, tmp_path, reads):
    other = Folder(tmp_path / os.fsdecode(b"caf\xe9"))
    other.cache = folder.cache
    for _ in range(2):
        folder.audit()
        other.audit()
    assert len(reads) == 24


def test_a_pool_finds_the_same(folder, monkeypatch, reads):
    spoil(folder)
    folder.cache = None
    alone = folder.audit()
    reads.clear()
    monkeypatch.setattr(examine, "POOL_FROM_FILES", 2)
    monkeypatch.setattr(examine, "usable_cpus", lambda: 2)
    assert folder.audit() == alone
    assert len(reads) == 2  # Only the first recording and the first label file are read outside the pool.


def test_many_of_one_kind_are_counted(folder):
    folder.utterances = [Utterance("ann", str(i), folder.write(f"{i}.wav", "")) for i in range(25)]
    errors = folder.audit().errors
    (paragraph,) = summarize(errors)
    assert (paragraph.count(".wav"), paragraph.count(errors[0].remedy)) == (10, 1)
    assert "15 other files" in paragraph
    assert summarize(errors, shown=None)[0].count(".wav") == 25
