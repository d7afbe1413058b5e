"""The recognizer's commands, on synthetic speech."""

import copy
import json
import os
import shutil
import signal
import time

import numpy as np
import pytest
import soundfile as sf

from projects import Project, read_rows
from voxflow import Recognizer


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path, speakers=5)
    project.voices = {
        first.parent.name.lower(): sorted(first.parent.glob("*.WAV"))
        for first in sorted(project.corpus.rglob("SA1.WAV"))
    }
    return project


def answers(output):
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def quick_bank(project, names):
    recognizer = Recognizer({"model": {"kind": "map", "components": 8}})
    for name in names:
        recognizer.enroll(name, project.voices[name])
    recognizer.save(project.folder / "bank")


def test_enroll_identify_verify_list_and_remove(project):
    *names, last = project.voices
    rows = [
        f"{path},{name},{'train' if k < 4 else 'test'}"
        for name in names[:3]
        for k, path in enumerate(project.voices[name])
    ]
    (project.folder / "files.csv").write_text("\n".join(["path,speaker,role", *rows]))
    assert "`classic` stands in" in project.voxflow("enroll", "my bank", "files.csv")
    project.voxflow("enroll", "my bank", "007", *project.voices[last][:4])
    listed = dict(
        line.split("\t") for line in project.voxflow("speakers", "my bank").splitlines() if "\t" in line
    )
    assert set(listed) == {*names[:3], "007"}
    assert all(8 < float(seconds.split()[0]) < 17 for seconds in listed.values())

    files = [
        os.path.relpath(project.voices[last][-1], project.folder),
        "config.yaml",
        str(project.voices[names[0]][-1]),
    ]
    found = answers(project.voxflow("identify", "my bank", *files, "--json", "--false-accept", "1", status=1))
    assert [(answer["file"], answer["speaker"]) for answer in found] == list(
        zip(files, ["007", None, names[0]], strict=True)
    )
    scores = [candidate["score"] for candidate in found[0]["candidates"]]
    assert scores == sorted(scores, reverse=True)
    assert "config.yaml" in found[1]["error"]
    claims = answers(
        project.voxflow(
            "verify", "my bank", "007", files[0], files[2], "--json", "--false-accept", "1", status=1
        )
    )
    assert [(claim["speaker"], claim["accepted"]) for claim in claims] == [("007", True), ("007", False)]
    (turns,) = answers(
        project.voxflow("identify", "my bank", files[0], "--timeline", "--json", "--false-accept", "1")
    )
    assert [turn["speaker"] for turn in turns["timeline"]] == ["007"]

    project.voxflow("remove", "my bank", "007", names[0])
    output = project.voxflow("identify", "my bank", files[0])
    assert names[1] in output and names[0] not in output
    assert "007" not in output


def test_mistaken_enrolments_name_the_command_to_type(project):
    first, second = (files[0] for files in list(project.voices.values())[:2])
    (project.folder / "loose").mkdir()
    shutil.copy(first, project.folder / "loose/take.wav")
    for arguments, advice in [
        ([first], "BANK NAME FILE"),
        ([first.parent, second.parent], "--speaker NAME FOLDER"),
        (["loose"], "add --pattern"),
    ]:
        assert advice in project.voxflow("enroll", "bank", *arguments, status=1)


def test_a_speaker_called_unknown_is_told_from_a_stranger(project):
    files = project.voices["unknown"] = next(iter(project.voices.values()))
    quick_bank(project, ["unknown"])
    assert ": 'unknown'  [" in project.voxflow("identify", "bank", files[0], "--false-accept", "1")


def test_two_enrolments_at_once_both_count(project):
    names = list(project.voices)
    quick_bank(project, names[:3])
    running = [project.start("voxflow", "enroll", "bank", name, *project.voices[name]) for name in names[3:]]
    assert [(process.communicate(), process.returncode)[1] for process in running] == [0, 0]
    assert set(Recognizer.load(project.folder / "bank").speakers) == set(names)


def test_a_bank_survives_a_kill_while_it_is_written(project):
    *names, last = project.voices
    quick_bank(project, names)
    before = (project.folder / "bank").read_bytes()
    for _ in range(5):  # The kill can come just too late.
        (project.folder / "bank").write_bytes(before)
        process = project.start("voxflow", "enroll", "bank", last, *project.voices[last])
        while process.poll() is None and not list(project.folder.glob("*partial")):
            time.sleep(0.0002)
        process.send_signal(signal.SIGKILL)
        process.communicate()
        if list(project.folder.glob("*partial")):
            break
    assert list(project.folder.glob("*partial"))
    assert (project.folder / "bank").read_bytes() == before
    project.voxflow("enroll", "bank", last, *project.voices[last])
    assert set(Recognizer.load(project.folder / "bank").speakers) == set(project.voices)
    assert not list(project.folder.glob("*partial"))


def test_an_exported_system_decides_as_the_study_did(project):
    noisy = {"copies": {"noise": {"noise": "white", "snr_db": 40}}, "high_hz": 3400}
    streams = {
        "a": {"features": {"coefficients": 1}, "model": {"kind": "map", "components": 2}},
        "b": {
            "features": {"kind": "lpcc", "coefficients": 1},
            "model": {"kind": "vq", "components": 1},
            "weight": 2,
        },
    }
    project.study["systems"] = [
        {"fuse": streams, "norm": "s", "enroll_on": {"clean": {}, "noisy": noisy}},
        {},
    ]
    project.study["split"] = {"by": "file", "held_out": 6}
    project.run()
    system = project.rows()[0]["system"]
    assert system in project.voxflow("export", "bank", status=1)
    elsewhere = copy.copy(project)
    elsewhere.folder = project.folder / "elsewhere"
    elsewhere.folder.mkdir()
    out = os.path.relpath(project.results, elsewhere.folder)
    elsewhere.voxflow("export", "../bank", "--system", system, "--out", out)
    assert "exists" in project.voxflow("export", "bank", "--system", system, status=1)
    decisions = [
        row
        for row in read_rows(project.results / "reports/small/decisions.csv")
        if (row["system"], row["segment_s"]) == (system, "file")
    ]
    shutil.rmtree(project.results)
    recognizer = Recognizer.load(project.folder / "bank")
    paths = {(name, path.stem.lower()): path for name, files in project.voices.items() for path in files}
    found = [
        recognizer.identify(paths[row["speaker"], row["utterance"]]).candidates[0].speaker
        for row in decisions
    ]
    assert found == [row["decision"] for row in decisions]
    assert len(found) == 30
    assert found != [row["speaker"] for row in decisions], "the system should be weak enough to err"


def test_a_call_is_enrolled_from_one_channel_and_answered_for_each(project):
    ann, bob, cat = list(project.voices)[:3]
    a, b = (sf.read(project.voices[name][0])[0] for name in (ann, cat))
    sf.write(project.folder / "call.wav", np.column_stack([np.append(a, 0 * b), np.append(0 * a, b)]), 16000)
    quick_bank(project, [ann, bob])
    assert "--channel N" in project.voxflow("enroll", "bank", cat, "call.wav", status=1)
    project.voxflow("enroll", "bank", cat, "call.wav", "--channel", 2)
    found = answers(project.voxflow("identify", "bank", "call.wav", "--json", "--false-accept", 1))
    assert [(own["channel"], own["speaker"]) for own in found] == [(1, ann), (2, cat)]
