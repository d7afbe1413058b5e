import pytest

from user_files import column, corpus_of, ids, noted, write
from voxflow.base.errors import VoxflowError
from voxflow.corpus import read_transcript

ROWS = [
    (part, region, speaker, text)
    for part, region, speaker in [("TRAIN", "DR1", "FCJF0"), ("TEST", "DR2", "MABC0")]
    for text in ("SA1", "SX37", "SX307")
]
IDS = [f"{speaker}:{text}".lower() for _, _, speaker, text in ROWS]
SPKRINFO = """; ID Sex DR Use
CJF0  F  1  TRN  01/30/86  ??/??/??  5'6"   WHT  BS  SAYS "CAR"
ABC0  M  2  TST  01/30/86  02/18/62  6'0"   ???  ??
"""


def files(shape, *suffixes):
    return [shape.format(*row) + suffix for row in ROWS for suffix in suffixes]


LDC = "TIMIT/{}/{}/{}/{}"
FORMS = {
    "ldc": files("lisa/raw/" + LDC, ".WAV", ".PHN", ".WRD", ".TXT"),
    "lower": [name.lower() for name in files(LDC, ".WAV", ".PHN")],
    "kaggle": [*files("data/{}/{}/{}/{}", ".WAV", ".WAV.wav", ".PHN"), "train_data.csv", "test_data.csv"],
    "kaggle-converted-only": files(LDC, ".WAV.wav", ".PHN"),
    "alongside": files(LDC, ".WAV", ".wav", "_riff.wav", ".PHN"),
    "renamed": files(LDC, "_riff.wav", ".PHN"),
    "nltk": [name.lower() for name in files("timit/{1}-{2}/{3}", ".wav", ".sph", ".phn")],
    "ntimit": [*files(LDC, ".flac", ".phn"), "TIMIT/CAL/1000HZ/TONE1.flac"],
    "flat": files("{1}_{2}_{3}", ".wav", ".phn"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_utterances(tmp_path, form):
    if form in ("nltk", "flat"):
        write(tmp_path, {"doc/SPKRINFO.TXT": SPKRINFO})
    corpus = corpus_of(tmp_path, FORMS[form])
    assert (corpus.convention, ids(corpus)) == ("timit", IDS)
    assert corpus.utterances[0].fields == {"text": "sa1", "sex": "f", "dialect": "dr1", "partition": "train"}
    assert corpus.utterances[5].fields == {"text": "sx307", "sex": "m", "dialect": "dr2", "partition": "test"}
    assert all(u.label_path.lower().endswith(f"{u.name}.phn") for u in corpus.utterances)
    assert noted(corpus, "only in its ending") == (form in ("kaggle", "alongside", "nltk"))
    assert noted(corpus, "TONE1") == (form == "ntimit")
    assert noted(corpus, "subset: 2 of") and noted(corpus, "fewer than ten")


def test_a_root_inside_the_tree_keeps_its_fields(tmp_path):
    write(tmp_path, FORMS["lower"])
    corpus = corpus_of(tmp_path / "timit/test/dr2/mabc0")
    assert ids(corpus) == IDS[3:]
    assert column(corpus, "partition") == ["test"] * 3


def test_the_mount_is_not_a_partition(tmp_path):
    assert column(corpus_of(tmp_path / "test", ["dr1-fcjf0/sa1.wav"]), "partition") == [None]


def test_a_speaker_missing_from_spkrinfo_is_noted(tmp_path):
    assert noted(
        corpus_of(tmp_path, {"dr1-fxyz0/sa1.wav": "", "spkrinfo.txt": SPKRINFO}), "SPKRINFO", "fxyz0"
    )


def test_debris_is_counted_and_is_no_speaker(tmp_path):
    folder = "timit/train/dr1/fcjf0/"
    debris = [folder + name for name in ("._sa1.wav", "._sa1.phn", ".DS_Store", "Thumbs.db")]
    debris += [folder + ".AppleDouble/sa2.wav", "__MACOSX/train/dr1/fzzz0/sa1.wav"]
    corpus = corpus_of(tmp_path, FORMS["lower"] + debris)
    assert ids(corpus) == IDS
    assert noted(corpus, "system files (6)")


def test_a_twin_destroyed_by_conversion_loses(tmp_path):
    corpus = corpus_of(tmp_path, {"fcjf0/SA1.WAV": b"x" * 44, "fcjf0/SA1.WAV.wav": b"x" * 5000})
    assert corpus.utterances[0].path.endswith("SA1.WAV.wav")


def test_handsets_are_conditions_and_share_borrowed_labels(tmp_path):
    labels = write(tmp_path / "timit", ["train/dr1/fcjf0/sa1.phn", "train/dr1/mabc0/sa1.phn"])
    corpus = corpus_of(tmp_path / "h", ["cb1/fcjf0/sa1.wav", "senh/fcjf0/sa1.wav"], label_root=str(labels))
    assert ids(corpus) == ["fcjf0:cb1/sa1", "fcjf0:senh/sa1"]
    assert column(corpus, "condition") == ["cb1", "senh"]
    assert {u.label_path for u in corpus.utterances} == {str(labels / "train/dr1/fcjf0/sa1.phn")}


@pytest.mark.parametrize("form", ["ldc", "nltk"])
def test_flat_names_borrow_labels(tmp_path, form):
    labels = write(tmp_path / "timit", FORMS[form])
    corpus = corpus_of(tmp_path / "stc", files("{1}_{2}_{3}", ".wav"), label_root=str(labels))
    assert all(u.label_path.lower().endswith(f"{u.speaker}/{u.name}.phn") for u in corpus.utterances)


def test_two_copies_are_not_merged(tmp_path):
    with pytest.raises(VoxflowError, match="Point at one copy"):
        corpus_of(tmp_path, files(LDC, ".WAV") + files("N" + LDC, ".WAV"))


def test_headerless_audio_gets_a_conversion_hint(tmp_path):
    with pytest.raises(VoxflowError, match=r"no header.*sox"):
        corpus_of(tmp_path, files(LDC, ".raw", ".phn"))


def test_transcript_loses_its_sample_numbers(tmp_path):
    corpus = corpus_of(tmp_path, {"FCJF0/SA1.WAV": "", "FCJF0/SA1.TXT": "0 46797 She had it.\r\n"})
    assert corpus.utterances[0].label_path is None
    assert read_transcript(corpus.utterances[0]) == "She had it."


def test_synthetic_speech_is_marked_and_is_no_subset(tmp_path):
    assert not corpus_of(tmp_path, FORMS["lower"]).synthetic
    corpus = corpus_of(tmp_path, ["SYNTHETIC.txt"])
    assert corpus.synthetic and not noted(corpus, "subset")
