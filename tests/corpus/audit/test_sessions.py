"""Folders of people that look like one speaker's sessions."""

import re

import numpy as np
import pytest

from audio.recordings import sndfile
from audio.speech import in_room, rounded, speech
from voxflow.audio.voiceprint import voiceprint
from voxflow.base.errors import VoxflowError
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus import read_corpus
from voxflow.corpus.audit import audit, examine, sessions

LENGTH = 128000
SITES = {"york/alice": 1, "york/bob": 2, "leeds/carol": 3, "leeds/dan": 4}


def write(root, folders):
    for folder, samples in folders.items():
        (root / folder).mkdir(parents=True)
        for number, half in enumerate(np.split(rounded(samples), 2)):
            (root / folder / f"{number:05}.wav").write_bytes(sndfile(half))


def people(seeds):
    return {folder: speech(LENGTH, seed=seed) for folder, seed in seeds.items()}


def audited(root, *, cache=None, **settings):
    settings = CorpusSettings(path=str(root), **settings)
    return audit(read_corpus(settings), settings, cache=cache, labels=False, known_phones=(), copies=False)


def test_sites_stop_with_two_patterns_that_both_work(tmp_path):
    write(tmp_path, people(SITES))
    with pytest.raises(VoxflowError, match=r"(york|leeds) would be read as a speaker") as stop:
        audited(tmp_path, skip_bad=True).raise_errors()
    assert "--skip-bad" not in str(stop.value)
    inner, outer = (audited(tmp_path, pattern=own) for own in re.findall(r'"(.*?)"', str(stop.value)))
    assert not inner.errors and not outer.errors and not audited(tmp_path, layout="folders").errors
    assert {(u.fields["group"], u.speaker) for u in inner.utterances} == {
        tuple(own.split("/")) for own in SITES
    }
    assert {u.speaker for u in outer.utterances} == {"york", "leeds"}


@pytest.mark.parametrize(
    "seeds",
    [
        {"york/p1": 1, "york/p2": 3, "york/p3": 5, "leeds/p4": 2, "leeds/p5": 4, "leeds/p6": 6},
        {"york/01": 1, "york/02": 4, "leeds/01": 5, "leeds/02": 2},
        {"york/alice/may": 1, "york/bob/may": 2, "leeds/carol/may": 3, "leeds/dan/may": 4},
        {"york/01": 1, "york/02": 3, "leeds/01": 2, "leeds/02": 4},
        {"york/alice": 1, "york/bea": 3, "leeds/carol": 5},
        {"york/20231001": 1, "york/20231002": 2, "leeds/20231003": 3, "leeds/20231004": 4},
        {"york/2023-10-41": 1, "york/2023-10-42": 2, "leeds/2023_17_03": 3, "leeds/2023_17_04": 4},
    ],
    ids=[
        "one sex a site",
        "men and women under numbers that recur",
        "with sessions",
        "one sex under numbers that recur",
        "only one pair",
        "numbers that could be dates",
        "numbers in the form of dates",
    ],
)
def test_other_forms_of_sites_stop(tmp_path, seeds):
    write(tmp_path, people(seeds))
    assert [problem.kind for problem in audited(tmp_path).errors] == ["several voices"]


@pytest.mark.parametrize("stems", [("x", "y"), ("2023100", "2023110")])
def test_sessions_in_other_rooms_and_with_other_words_pass(tmp_path, stems):
    for seed, speaker in enumerate(("ann", "bob", "cy", "dee", "eve", "flo"), 1):
        rooms = [f"{stem}{seed}" for stem in stems]
        first, second = speech(2 * LENGTH, seed=seed)[:LENGTH], speech(2 * LENGTH, seed=seed, take=1)[LENGTH:]
        write(
            tmp_path, {f"{speaker}/{rooms[0]}": first, f"{speaker}/{rooms[1]}": in_room(second, direct_db=10)}
        )
    assert not audited(tmp_path).errors


@pytest.mark.parametrize(
    "folders",
    [
        ("ann/day1", "ann/day2"),
        ("id10001/a", "id10001/b"),
        ("Ann_Lee/1zcIwhmdeo4", "Ann_Lee/7gWzIy6yIIk"),
        ("ann/sad", "ann/angry"),
        ("ann/headset", "ann/mic2"),
        ("ann/2023_10_31", "ann/20231101_0930"),
    ],
)
def test_folders_that_are_named_as_sessions_are_not_doubted(tmp_path, monkeypatch, folders):
    monkeypatch.delattr(sessions, "voiceprint")
    write(tmp_path, people(dict(zip([*folders, "zoe/day1", "zoe/day2"], range(1, 5), strict=True))))
    write(
        tmp_path,
        people({folder.replace("/", "1/" if "id1" not in folder else "/x"): 1 for folder in folders}),
    )
    assert not audited(tmp_path).errors


def test_folders_too_short_to_judge_are_asked_about(tmp_path):
    write(tmp_path, {folder: speech(16000, seed=seed) for folder, seed in SITES.items()})
    assert [problem.kind for problem in audited(tmp_path).errors] == ["several voices"]


def test_words_that_all_speakers_share_are_no_people(tmp_path):
    folders = [(f"{speaker}/{word}", seed) for seed, speaker in enumerate("ab") for word in ("heed", "hod")]
    write(tmp_path, {folder: speech(16000, seed=seed, take=k) for k, (folder, seed) in enumerate(folders)})
    assert not audited(tmp_path).errors


def test_the_verdict_is_remembered(tmp_path, monkeypatch):
    write(tmp_path / "corpus", people(SITES))
    first = audited(tmp_path / "corpus", cache=tmp_path / "audit.json")
    monkeypatch.delattr(sessions, "voiceprint")
    assert audited(tmp_path / "corpus", cache=tmp_path / "audit.json").errors == first.errors != []


@pytest.mark.parametrize(
    "samples", [np.zeros(80000), np.ones(100), np.random.default_rng(0).normal(size=80000)]
)
def test_what_holds_no_voice_has_no_voiceprint(samples):
    assert voiceprint(samples.astype(np.float32)) is None


def test_a_sample_is_spread_over_everything():
    assert sorted(examine.spread(range(5), 6)) == [*range(5)]
    assert {place // 250 for place in examine.spread(range(1000), 6)} == {0, 1, 2, 3}


def test_real_chapters_pass_and_real_sites_stop(tmp_path, corpora):
    for k, chapter in enumerate(sorted((corpora / "readers").glob("*/*/"))[:9]):
        (tmp_path / "readers" / f"r{chapter.parent.name}").mkdir(parents=True, exist_ok=True)
        (tmp_path / "readers" / f"r{chapter.parent.name}" / f"c{k}").symlink_to(chapter)
    assert not audited(tmp_path / "readers").errors
    for k, speaker in enumerate(sorted((corpora / "learners").glob("*/"))[:8]):
        (tmp_path / "sites" / f"site{k % 2}").mkdir(parents=True, exist_ok=True)
        (tmp_path / "sites" / f"site{k % 2}" / speaker.name).symlink_to(speaker)
    assert [problem.kind for problem in audited(tmp_path / "sites").errors] == ["several voices"]
