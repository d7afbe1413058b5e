"""What a study makes of copies, narrow audio, calls, strangers and empty classes, on synthetic speech."""

import re

import h5py
import numpy as np
import pytest
import soundfile as sf
import soxr
from sklearn.metrics import roc_curve

from projects import Project, read_rows
from voxflow import VoxflowError
from voxflow.demo import write_timit

PLAIN = {"model": {"components": 4}}


@pytest.fixture(scope="module")
def voices(tmp_path_factory):
    folder = tmp_path_factory.mktemp("voices")
    write_timit(folder, speakers=5)
    firsts = zip(["ann", "bob", "cat", "dan", "eve"], sorted(folder.rglob("SA1.WAV")), strict=True)
    return {name: [sf.read(path)[0] for path in sorted(first.parent.glob("*.WAV"))] for name, first in firsts}


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path, speakers=0)
    project.study.update(systems=[PLAIN], segment_s="file")

    def put(name, samples, rate=16000):
        (project.corpus / name).parent.mkdir(parents=True, exist_ok=True)
        sf.write(project.corpus / name, soxr.resample(samples, 16000, rate), rate)

    project.put = put
    return project


def table(project, name):
    return read_rows(project.results / "reports" / "small" / f"{name}.csv")


def protocol(project, **overrides):
    return project.plan(**overrides).report.studies[0].protocols["all"][0]


COPIES = {
    "louder": ("wav", lambda x: 0.9 * x / np.abs(x).max(), 16000),
    "lossy": ("mp3", lambda x: x, 44100),
    "trimmed": ("wav", lambda x: x[len(x) // 3 :], 16000),
}


@pytest.mark.parametrize("kind", COPIES)
def test_copies_stay_on_one_side_or_stop_the_run(project, voices, kind):
    suffix, change, rate = COPIES[kind]
    for name in ("ann", "bob"):
        for k, samples in enumerate(voices[name][:3]):
            project.put(f"{name}/first/a{k}.wav", samples)
            project.put(f"{name}/second/b{k}.{suffix}", change(samples), rate)
    found = protocol(project)
    takes = [{clip.name[-1] for clip in side["ann"]} for side in (found.enrolled, found.tests)]
    assert takes == [{"0", "1"}, {"2"}]
    project.study["split"] = "session"
    with pytest.raises(VoxflowError, match=r"(?s)both sides.*first/a0\.wav \(training\) and .*second/b0\."):
        project.plan()


def test_one_copy_in_the_test_session_trains_and_the_others_still_test(project, voices):
    for name in ("ann", "bob"):
        for k, samples in enumerate([*voices[name][:5], voices[name][0] / 2]):
            project.put(f"{name}/{'first' if k < 3 else 'second'}/a{k}.wav", samples)
    assert [clip.name[-1] for clip in protocol(project).tests["bob"]] == ["3", "4"]


def test_overlapping_chunks_of_one_recording_are_never_parted(project, voices):
    for name in ("ann", "bob"):
        talk = np.concatenate(voices[name][:4])
        for k in range(4):
            project.put(f"{name}/{k}.wav", talk[k * 32000 : k * 32000 + 64000])
    found = protocol(project)
    ((train,), (test,)) = found.enrolled["ann"], found.tests["ann"]
    assert train.utterance is test.utterance
    assert train.span_s[1] == pytest.approx(test.span_s[0])


def test_upsampled_audio_is_treated_as_audio_at_its_old_rate(project, voices):
    def accuracy(stored_at):
        for name, takes in voices.items():
            for k, samples in enumerate(takes[:6]):
                narrow = soxr.resample(soxr.resample(samples, 16000, 8000), 8000, 16000)
                own = (samples, 16000) if k < 4 else (narrow if stored_at > 8000 else samples, stored_at)
                project.put(f"{'train' if k < 4 else 'test'}/{name}/{k}.wav", *own)
        output = project.run()
        assert "from 0 to 3600 Hz" in (project.results / "reports/small/methods.txt").read_text()
        return project.rows()[0]["correct"], output

    (upsampled, output), (native, _) = accuracy(16000), accuracy(8000)
    assert int(upsampled) == int(native) >= 9
    assert "counts as 8000 Hz audio" in output


def test_a_few_narrow_files_stop_the_run_with_two_choices(project, voices):
    for name, takes in voices.items():
        for k, samples in enumerate(takes[:4]):
            project.put(f"{name}/{k}.wav", samples, 8000 if (name, k) == ("ann", 0) else 16000)

    def heard(**overrides):
        (study,) = project.plan(**overrides).report.studies
        front_end = study.experiments[0].runs[0].enrolment.system.features
        return front_end.band_hz[1], sum(map(len, study.protocols["all"][0].enrolled.values()))

    with pytest.raises(VoxflowError, match=r"ann/0\.wav.*few_narrow_files: skip.*narrow_all"):
        heard()
    assert heard(corpus={"few_narrow_files": "skip"}) == (8000, 14)
    assert heard(corpus={"few_narrow_files": "narrow_all"}) == (3600, 15)
    project.study["speakers"] = {"speaker": ["bob", "cat"]}
    assert heard() == (8000, 6)
    project.study.update(speakers={}, systems={"features": {"high_hz": 3400}})
    assert heard() == (3400, 15)


def test_a_call_stops_the_run_and_its_channel_gives_the_features_of_that_side(project, voices):
    for name in ("ann", "bob"):
        for k, (own, other) in enumerate(
            zip(voices[name][:2], voices["eve"][2 * (name == "bob") :], strict=False)
        ):
            project.put(
                f"{name}/{k}.wav",
                np.column_stack([np.append(0 * other, own), np.append(other, 0 * own)]),
            )
    with pytest.raises(VoxflowError, match="different talkers"):
        project.plan()
    project.run(corpus={"channel": 1})
    with h5py.File(next(project.results.glob("features/*/ann/0.h5"))) as file:
        assert file["positions"][0] > len(voices["eve"][0])
    assert {row["channel"] for row in read_rows(project.results / "reports/manifest.csv")} == {"1"}


def with_strangers(project, voices):
    for name, takes in voices.items():
        for k, samples in enumerate(takes[:7]):
            if k >= 4 or name < "dan":
                project.put(f"{'train' if k < 4 else 'test'}/{name}/{k}.wav", samples)


def test_strangers_are_only_impostors_and_the_only_ones_for_a_system_that_heard_the_rest(project, voices):
    with_strangers(project, voices)
    project.study["systems"] = [PLAIN, {"model": {"kind": "map", "components": 4}}, PLAIN | {"norm": "t"}]
    output = project.run()
    assert "Strangers, who have no training files and are only impostors (2): dan, eve" in output
    assert [(row["correct"], row["total"]) for row in project.rows()] == [("9", "9")] * 3
    assert {row["speaker"] for row in table(project, "split") if row["role"] == "stranger"} == {"dan", "eve"}
    rows = table(project, "verification")
    assert [(row["targets"], row["impostors"]) for row in rows] == [("9", "36"), ("9", "18"), ("9", "18")]

    (run,) = project.plan().report.studies[0].experiments[1].runs
    targets = np.concatenate([file.arrays()["scores_file"][:, 0] for file in run.scores])
    impostors = np.concatenate([file.arrays()["scores_file"][:, 2:].ravel() for file in run.strangers])
    accepts, hits, _ = roc_curve([1] * 9 + [0] * 18, [*targets, *impostors])
    assert float(rows[1]["min_dcf"]) == pytest.approx((1 - hits + 99 * accepts).min(), abs=0.001)
    assert float(rows[1]["eer"]) < 20
    with h5py.File(next(project.results.glob("backgrounds/*.h5"))) as file:
        assert file.attrs["speakers"] == 3


def test_without_strangers_a_system_with_a_background_gets_no_verification_figure(project, voices):
    with_strangers(project, voices)
    project.study["speakers"] = {"speaker": ["ann", "bob", "cat"]}
    copies = {"any": {"copies": {"clean": {}, "noisy": {"noise": "pink", "snr_db": 40}}}}
    project.study["systems"] = [PLAIN, {"model": {"kind": "map", "components": 4}, "enroll_on": copies}]
    project.run()
    assert [row["system"] for row in table(project, "verification")] == ["mfcc-12 gmm-4"]
    assert (
        "No verification figures are given for mfcc-12 map-4"
        in (project.results / "reports/index.html").read_text()
    )
    spoken_s = sum(map(len, voices["ann"][:4])) / 16000
    seconds = [float(row["train_s"]) for row in table(project, "speakers") if row["speaker"] == "ann"]
    assert seconds == pytest.approx([spoken_s] * 2, abs=0.15)


def test_speakers_who_are_strangers_in_one_condition_are_named_with_it(project, voices):
    with_strangers(project, voices)
    project.study["conditions"] = {"all": {}, "two": {"train": {"speaker": ["ann", "bob"]}}}
    output = " ".join(project.run().split())
    assert "have no training files, so they are strangers: dan, eve." in output
    assert "have no training files in two, so they are strangers there: cat." in output
    assert "are only impostors in two (1): cat." in output
    assert "enrolled but not tested" not in output
    methods = " ".join((project.results / "reports/small/methods.txt").read_text().split())
    assert "1 stranger without training files in two took only impostor trials there." in methods
    assert re.search(r"Under “two”, a speaker trained on a mean of [\d.]+ s in 4 files", methods)


def test_a_run_in_which_no_test_speaker_is_enrolled_stops(project, voices):
    rows = ["path,speaker,role"]
    for name, takes in voices.items():
        project.put(f"{name}.wav", takes[0])
        rows.append(f"{name}.wav,{name},{'train' if name < 'dan' else 'test'}")
    (project.corpus / "manifest.csv").write_text("\n".join(rows))
    with pytest.raises(VoxflowError, match="no test speaker has training files"):
        project.plan()


def test_marked_phones_keep_their_frames_and_a_class_without_any_stops_the_run(project, voices):
    for name in ("ann", "bob"):
        for k, samples in enumerate(voices[name][:2]):
            project.put(f"{name}/{k}.wav", samples[:32000])
            (project.corpus / f"{name}/{k}.lab").write_text("0 0.5 ã\n0.5 1 a\n1 1.25 iː\n1.25 2 i\n")
    project.config.update(
        corpus={"path": "corpus", "phone_set": "ipa"}, phone_classes={"nasal_vowels": ["ã", "ɔ̃"]}
    )
    project.study["systems"] = {"phone_class": ["nasal_vowels", "iː", "i"], "model": {"components": 1}}
    project.run()
    seconds = [float(row["train_s"]) for row in table(project, "durations")]
    assert seconds == pytest.approx([0.5, 0.25, 0.75], abs=0.021)
    project.study["systems"]["phone_class"] = ["vowels", "stops"]
    with pytest.raises(VoxflowError, match="no label belongs to `stops`"):
        project.plan()
