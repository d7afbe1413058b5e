"""One procedure for studies and banks, on synthetic speech."""

import h5py
import numpy as np
import pytest
import soundfile as sf
import soxr

from projects import Project, make_stored_files, read_rows
from voxflow import Recognizer
from voxflow.config.degradation import Degradation
from voxflow.config.segment import FILE
from voxflow.config.sweep import make_system
from voxflow.evaluation.protocol import Protocol
from voxflow.pipeline.export import export_bank
from voxflow.pipeline.plan.systems import SystemPlanner, Trialset
from voxflow.pipeline.request import Request
from voxflow.system.training import Training
from voxflow.system.workshop import InMemory

FUSED = {
    "fuse": {
        "a": {"features": {"hop_ms": 20, "sample_rate": 16000}, "model": {"kind": "map", "components": 4}},
        "b": {"features": {"kind": "lpcc", "silence": "remove", "sample_rate": 16000}, "model": "vq"},
    },
    "norm": "s",
    "enroll_most_s": 32,
}


def write_corpus(project):
    """Four speakers: as recorded, as floats at 44.1 kHz, in a lossy form, and in one long file."""
    rows, folder = ["path,speaker,role"], project.folder
    for k, first in enumerate(sorted(project.corpus.rglob("SA1.WAV"))):
        takes = [sf.read(path)[0] for path in sorted(first.parent.glob("*.WAV"))]
        train = [np.concatenate([np.zeros(300_000), *takes[:8], *takes[7::-1]])] if k == 3 else takes[:3]
        rate, suffix, subtype = [
            (16000, "wav", None),
            (44100, "wav", "FLOAT"),
            (16000, "ogg", None),
            (22050, "flac", None),
        ][k]
        for number, samples in enumerate([*train, *takes[8:]]):
            sf.write(folder / f"{k}-{number}.{suffix}", soxr.resample(samples, 16000, rate), rate, subtype)
            rows.append(f"{k}-{number}.{suffix},s{k},{'train' if number < len(train) else 'test'}")
    (folder / "files.csv").write_text("\n".join(rows))
    return [folder / row.partition(",")[0] for row in rows if row.endswith("test")]


def study_scores(project):
    """Each test file's scores, by speaker."""
    for path in sorted(project.results.glob("scores/*/*.h5")):
        with h5py.File(path) as file:
            for truth, (own, _, *others) in zip(file["file_speakers"], file["scores_file"], strict=True):
                yield np.insert(others, truth, own)


def bank_scores(recognizer, path):
    return [
        score for _, score in sorted((own.speaker, own.score) for own in recognizer.identify(path).candidates)
    ]


@pytest.mark.parametrize(
    "system", [{"recipe": "default"}, FUSED, {"model": "gmm"}], ids=["default", "two streams", "plain"]
)
@pytest.mark.usefixtures("encoder")
def test_a_study_its_export_and_enroll_give_the_same_scores(tmp_path, system):
    project = Project(tmp_path, corpus="files.csv")
    tests = write_corpus(project)
    project.study.update(systems=[system], segment_s="file")
    project.run()
    if system.get("recipe"):
        project.voxflow("enroll", "enrolled", "files.csv")
    else:
        recognizer = Recognizer(system)
        recognizer.enroll_corpus(tmp_path / "files.csv")
        recognizer.save(tmp_path / "enrolled")
    export_bank(Request(str(tmp_path)), tmp_path / "exported", system=None)
    enrolled, exported = (Recognizer.load(tmp_path / name) for name in ("enrolled", "exported"))
    assert enrolled.speakers == exported.speakers
    assert enrolled.recipe == exported.recipe == ("fused" if "recipe" in system else "")
    assert (enrolled.speakers["s3"] <= 32) == (system is FUSED)
    for path, expected in zip(tests, study_scores(project), strict=True):
        assert bank_scores(enrolled, path) == pytest.approx(expected, abs=1e-4)
        assert bank_scores(exported, path) == pytest.approx(expected, abs=1e-4)
        assert exported.identify(path).threshold == pytest.approx(enrolled.identify(path).threshold, rel=1e-4)


def test_a_protocol_keeps_background_enrolled_and_tested_speakers_apart(tmp_path):
    project = Project(tmp_path, speakers=7)
    files, clips = project.plan().files, {}
    for clip in files.inputs.clips:
        clips.setdefault(clip.speaker, []).append(clip)
    names, system = (
        [*clips],
        make_system({"model": {"kind": "map", "components": 4}, "norm": "z"}).for_rates([16000]),
    )
    background, enrolled = ({name: clips[name][:3] for name in own} for own in (names[:3], names[3:6]))
    protocol = Protocol(background, enrolled, {name: clips[name][8:] for name in names[5:]})
    catalogue = {name: tuple(own) for name, own in clips.items()}
    files.tasks = {stage: {} for stage in files.tasks}
    planner = SystemPlanner(files, system, Trialset(protocol, catalogue, "", "", "", Degradation()), seed=0)
    enrolment = planner.training.enrol()
    (known,), (stranger,) = (
        planner.score(enrolment, segments=[FILE], join=False, strangers=own) for own in (False, True)
    )
    files.tasks["extract_features"] = project.plan().tasks["extract_features"]
    make_stored_files(files.tasks)

    trained, alone = (
        enrolment.load(),
        Training(system, Protocol(background, background), InMemory(), 0).enrol().load(),
    )
    assert trained.speakers == names[3:6]
    for name, array in alone.environments[0].streams[0].background.items():
        np.testing.assert_allclose(trained.environments[0].streams[0].background[name], array, rtol=1e-5)
    in_memory = Training(system, protocol, InMemory(), 0).enrol().load()
    expected = in_memory.score(in_memory.hear(clips[names[6]][8].samples))[:, 0]
    assert stranger.arrays()["scores_file"][0, 2:] == pytest.approx(expected, abs=1e-4)
    assert stranger.arrays()["trials_file"]["rank"].tolist() == [0, 0]
    assert known.arrays()["trials_file"]["decision"].tolist() == [2, 2]


def test_systems_on_all_frames_take_the_same_windows_and_padding_adds_none(tmp_path):
    project = Project(tmp_path)
    framings = [
        {},
        {"hop_ms": 25, "frame_ms": 50},
        {"sample_rate": 11025, "silence": "trim"},
        {"silence": "remove"},
    ]
    project.study.update(systems={"features": framings, "model": {"components": 4}}, segment_s=0.5)
    project.run()
    *timed, kept = [int(row["total"]) for row in project.rows()]
    tests = read_rows(project.results / "reports/small/split.csv")
    seconds = {(c.speaker, c.name): c.duration_s for c in project.plan().report.inputs.clips}
    steps = [
        int(100 * seconds[row["speaker"], row["utterance"]] + 1e-6) for row in tests if row["role"] == "test"
    ]
    assert timed == [sum(steps) - 49 * len(steps)] * 3
    assert kept < timed[0]
    assert len(read_rows(project.results / "reports/small/pairs.csv")) == 3

    for path in project.corpus.rglob("*.WAV"):
        sf.write(path, np.pad(sf.read(path, dtype="int16")[0], 32000), 16000, format="NIST")
    before = project.rows()
    project.run(corpus={"labels": "none"})
    for old, new in zip(before, project.rows(), strict=True):
        assert int(new["total"]) == pytest.approx(int(old["total"]), abs=3 * len(steps))
        assert float(new["accuracy"]) == pytest.approx(float(old["accuracy"]), abs=3)
