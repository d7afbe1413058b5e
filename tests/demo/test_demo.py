import re
from collections import Counter

import numpy as np
import pytest
import soundfile

from voxflow.base.errors import VoxflowError
from voxflow.base.naming import natural_key
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus import read_corpus
from voxflow.demo import DEMOS, MARKER, write_isi, write_timit
from voxflow.demo.layouts import MAX_SPEAKERS, _timit_speaker
from voxflow.labels.phones import CLASSES, default_classes

CLASS_OF = {phone: name for name, phones in default_classes("arpabet").items() for phone in phones}
# Antal and Toderean's Table 2, training and test seconds added.
TIMIT_SECONDS = dict(zip(CLASSES, (11.93, 2.85, 1.72, 4.23, 1.78, 0.29, 7.83), strict=True))


@pytest.fixture(scope="module")
def timit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    DEMOS["demo"](folder)
    return folder


def speakers_of(folder):
    return sorted(folder.glob("T*/DR*/*"))


def sentences_of(speaker):
    return sorted(speaker.glob("*.WAV"), key=lambda path: natural_key(path.stem))


def rows_of(audio):
    lines = audio.with_suffix(".PHN").read_text().splitlines()
    return [(int(start), int(end), phone) for start, end, phone in map(str.split, lines)]


def contents(folder, pattern="**/*.*"):
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob(pattern)}


def test_layout_is_the_ldc_s(timit):
    speakers = speakers_of(timit)
    assert Counter(speaker.parts[-3] for speaker in speakers) == {"TRAIN": 18, "TEST": 6}
    table = (timit / "DOC" / "SPKRINFO.TXT").read_text()
    for speaker in speakers:
        assert re.fullmatch(r"DR[1-8]/[FM][A-Z]{3}\d", "/".join(speaker.parts[-2:]))
        assert f"{speaker.name[1:]}  {speaker.name[0]}  {speaker.parent.name[2]}" in table
        names = [path.stem for path in sentences_of(speaker)]
        assert Counter(name[:2] for name in names) == {"SA": 2, "SI": 3, "SX": 5}
        assert sorted(names)[-2:] != names[-2:]


def test_the_reader_sees_a_synthetic_labelled_corpus(timit):
    corpus = read_corpus(CorpusSettings(path=str(timit)))
    assert corpus.synthetic
    assert corpus.convention == "timit"
    assert sum(utterance.label_path is not None for utterance in corpus.utterances) == 240


def test_labels_tile_unclipped_sphere_audio_with_a_noise_floor(timit):
    for path in timit.rglob("*.WAV"):
        with soundfile.SoundFile(path) as file:
            assert (file.format, file.samplerate) == ("NIST", 16000)
            samples = file.read()
        starts, ends, _ = zip(*rows_of(path), strict=True)
        assert (*starts, len(samples)) == (0, *ends)
        assert np.abs(samples).max() < 0.7
        assert 1e-5 < samples[:800].std() < 0.01 * samples.std()


def test_classes_last_about_as_long_as_in_timit(timit):
    seconds, seen = Counter(), set()
    for path in timit.rglob("*.WAV"):
        for start, end, phone in rows_of(path):
            seconds[CLASS_OF[phone]] += (end - start) / 16000 / 24
            seen.add(phone)
    assert len(seen) == 61
    assert seconds.total() == pytest.approx(30.6, rel=0.03)
    assert dict(seconds) == pytest.approx(TIMIT_SECONDS, rel=0.1, abs=0.1)


def test_every_sentence_has_nasals_and_each_side_of_the_split_every_class(timit):
    for speaker in speakers_of(timit):
        classes = [{CLASS_OF[phone] for *_, phone in rows_of(path)} for path in sentences_of(speaker)]
        assert all("nasals" in sentence for sentence in classes)
        assert set.union(*classes[:8]) == set.union(*classes[8:]) == set(CLASSES)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_short_windows_show_errors_and_joined_trials_do_not(timit):
    from python_speech_features import mfcc
    from sklearn.mixture import GaussianMixture

    models, trials = [], []
    for speaker in speakers_of(timit):
        features = [
            mfcc(soundfile.read(path)[0], winlen=0.032, nfilt=24, ceplifter=0, winfunc=np.hamming)[:, 1:]
            for path in sentences_of(speaker)
        ]
        mixture = GaussianMixture(32, covariance_type="diag", max_iter=10, random_state=0)
        models.append(mixture.fit(np.vstack(features[:8])))
        trials.append(np.vstack(features[8:]))
    joined, windows = [], []
    for truth, frames in enumerate(trials):
        sums = np.array([model.score_samples(frames) for model in models]).cumsum(axis=1)
        joined.append(sums[:, -1].argmax() == truth)
        windows.extend((sums[:, 50:] - sums[:, :-50]).argmax(axis=0) == truth)
    assert sum(joined) >= 23
    assert 0.75 < np.mean(windows) < 0.92


def test_a_speaker_depends_on_the_seed_but_not_on_size_or_workers(timit, tmp_path):
    write_timit(tmp_path / "small", speakers=2, workers=2)
    write_timit(tmp_path / "other", speakers=1, seed=1)
    full, small, other = (contents(f, "T*/*/*/*") for f in (timit, tmp_path / "small", tmp_path / "other"))
    assert len(small) == 40
    assert small.items() <= full.items()
    assert len(other) == 20
    assert all(full[path] != data for path, data in other.items())


def test_ids_stay_unique_and_the_partition_is_timit_s():
    speakers = [_timit_speaker(index) for index in range(20000)]
    assert len({speaker.code for speaker in speakers}) == 20000
    assert sum(speaker.partition == "TRAIN" for speaker in speakers[:630]) == 462


def test_two_isi_takes_fill_a_five_second_window_after_silence_is_cut(tmp_path):
    DEMOS["demo-isi"](tmp_path)
    assert "synthetic" in (tmp_path / MARKER).read_text()
    takes = contents(tmp_path, "*/*.wav")
    expected = {f"speaker{k}/sentence{s}_{t}.wav" for k in range(1, 8) for s in (1, 2) for t in (1, 2, 3)}
    assert {path.as_posix() for path in takes} == expected
    assert len(set(takes.values())) == 42
    for path in takes:
        samples, rate = soundfile.read(tmp_path / path)
        energy = np.square(samples[: len(samples) // 882 * 882].reshape(-1, 882)).sum(axis=1)
        assert rate == 44100
        assert 3.2 < 0.02 * np.sum(energy > energy.max() / 1000) < 6.5


@pytest.mark.parametrize("write", [write_timit, write_isi])
def test_only_an_empty_folder_or_the_same_demo_is_written_to(write, tmp_path):
    write(tmp_path, speakers=1)
    before = contents(tmp_path)
    write(tmp_path, speakers=1)
    with pytest.raises(VoxflowError, match="already holds other files"):
        write(tmp_path, speakers=1, seed=5)
    assert contents(tmp_path) == before
    (tmp_path / MARKER).unlink()
    with pytest.raises(VoxflowError, match="already holds other files"):
        write(tmp_path, speakers=1)


@pytest.mark.parametrize("options", [{"speakers": 0}, {"speakers": MAX_SPEAKERS + 1}, {"seed": -1}])
def test_impossible_sizes_and_seeds_are_refused(options, tmp_path):
    with pytest.raises(VoxflowError, match="demo corpus"):
        write_timit(tmp_path, **options)
    assert not any(tmp_path.iterdir())
