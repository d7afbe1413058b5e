"""One corpus, rewritten into each lossless form of TIMIT, gives one accuracy.csv."""

import shutil

import pytest
import soundfile as sf

from projects import Project
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus import read_corpus


def tree(fields, speaker, name):
    return f"{fields['partition']}/{fields['dialect']}/{speaker}/{name}"


FORMS = {
    "ldc": (lambda *u: f"cd/TIMIT/{tree(*u).upper()}", {".WAV": "NIST"}, ".PHN"),
    "lower": (tree, {".wav": "NIST"}, ".phn"),
    "kaggle": (lambda *u: f"data/{tree(*u).upper()}", {".WAV": "NIST", ".WAV.wav": "WAV"}, ".PHN"),
    "nltk": (
        lambda f, speaker, name: f"{f['dialect']}-{speaker}/{name}",
        {".wav": "WAV", ".sph": "NIST"},
        ".phn",
    ),
    "flac": (tree, {".flac": "FLAC"}, ".phn"),
    "flat": (lambda f, speaker, name: f"{f['dialect']}_{speaker}_{name}", {".wav": "WAV"}, ".phn"),
}


@pytest.mark.parametrize("speech", ["synthetic", "real"])
def test_every_form_gives_the_same_table(tmp_path, request, speech):
    project = Project(tmp_path)
    source = project.corpus if speech == "synthetic" else request.getfixturevalue("corpora") / "timit-sample"
    project.study["systems"] = [{"phone_class": ["all", "nasals"], "model": {"components": 2}}]
    project.run(corpus=str(source))
    expected = project.accuracy()
    for form, (stem, containers, label_suffix) in FORMS.items():
        for utterance in read_corpus(CorpusSettings(path=str(source))).utterances:
            path = tmp_path / form / stem(utterance.fields, utterance.speaker, utterance.name)
            path.parent.mkdir(parents=True, exist_ok=True)
            for suffix, container in containers.items():
                sf.write(f"{path}{suffix}", *sf.read(utterance.path, dtype="int16"), format=container)
            shutil.copyfile(utterance.label_path, f"{path}{label_suffix}")
        # The files' keys are their decoded content, so a form that read differently would be recomputed.
        project.run(corpus=form)
        assert project.accuracy() == expected, form
