import pytest

from user_files import corpus_of
from voxflow.config.corpus import CorpusSettings
from voxflow.corpus.phone_labels import read_labels
from voxflow.labels.phones import CLASSES, default_classes
from voxflow.labels.symbols import known_symbol, normal_symbol, with_phones, written_symbol


def class_of(symbol, phone_set):
    phone = normal_symbol(symbol, phone_set)
    return next((name for name, members in default_classes(phone_set).items() if phone in members), None)


@pytest.mark.parametrize("phone_set", ["arpabet", "ipa"])
def test_each_symbol_is_in_one_class_and_in_its_normal_spelling(phone_set):
    classes = default_classes(phone_set)
    symbols = [symbol for members in classes.values() for symbol in members]
    assert tuple(classes) == CLASSES
    assert len(set(symbols)) == len(symbols)
    assert [normal_symbol(symbol, phone_set) for symbol in symbols] == symbols


@pytest.mark.parametrize("phone_set", ["arpabet", "ipa"])
def test_silence_in_any_spelling_but_not_unknown_speech(phone_set):
    for symbol in ["", " ", "SIL", "sp", "SIL_S", "<sil>", "H#", "pau", "<eps>", "a-sil+b"]:
        assert class_of(symbol, phone_set) == "silence"
    assert [class_of(symbol, phone_set) for symbol in ["spn", "+NSN+", "???", "ˈ"]] == [None] * 4


@pytest.mark.parametrize(
    ("written", "phone"),
    [("AH0_B", "ah"), ("k-ah+t", "ah"), ("ah+t", "ah"), ("s-ax-h+t", "ax-h"), ("x^k-ah+t=s@1_2/A:0-1", "ah")],
)
def test_arpabet_spellings(written, phone):
    assert normal_symbol(written, "arpabet") == phone


@pytest.mark.parametrize(
    ("name", "symbols"),
    [
        ("vowels", "y ˈiː ɑ̃ aj əw ɔj ɝ ʉː a͡ɪ a˥˩ i:"),
        ("semivowels", "j ɹ ɫ̩ ʎ h"),
        ("nasals", "m̩ mʲ ɲ ɱ ɾ̃"),
        ("fricatives", "ç c\u0327 fʲ ð"),
        ("stops", "q cʰ ɟʷ t̪ ɡ g ʔ ɾʲ"),
        ("affricates", "t͡ʃ dʒ ʧ tsʰ"),
    ],
)
def test_ipa_classes(name, symbols):
    assert {class_of(symbol, "ipa") for symbol in symbols.split()} == {name}


def test_real_timit_labels_need_no_repair_and_all_have_a_class(corpora):
    settings = CorpusSettings(path=str(corpora / "timit-sample"))
    labels = [read_labels(u, settings, rate=16000) for u in corpus_of(corpora / "timit-sample").utterances]
    assert len(labels) == 160 and not any(each.notes for each in labels)
    assert all(class_of(phone, "arpabet") for each in labels for phone in set(each.phones))


@pytest.mark.parametrize(
    ("written", "phone"),
    [
        ("a\u0303", "ã"),
        ("ˈɔ̃ː", "ɔ̃"),
        ("a", "a"),
        ("aː", "a"),
        ("ˈi:_E", "iː"),
        ("ĩː", "ĩː"),
        ("t͡ʃʰ", "tʃʰ"),
        ("ʰt", "t"),
        ("o˥", "o˥"),
        ("o˥˩", "o"),
        ("ɾ̃", "n"),
    ],
)
def test_a_symbol_as_written_wins_over_its_stripped_form(tmp_path, written, phone):
    known = frozenset(["ã", "ɔ̃", "iː", "ĩː", "tʃʰ", "tʰ", "o˥", "ñ", "a", "i", "ɾ"])
    (utterance,) = corpus_of(tmp_path, {"ann/1.wav": "", "ann/1.phn": f"0 1600 {written}"}).utterances
    settings = CorpusSettings(path=str(tmp_path), phone_set="ipa")
    assert read_labels(utterance, settings, rate=16000, known_phones=known).phones == (phone,)


def test_arpabet_keeps_a_stress_digit_that_a_class_lists():
    known = frozenset(["ah", written_symbol("AH1", "arpabet")])
    assert [known_symbol(symbol, "arpabet", known) for symbol in ("AH1_B", "AH0")] == ["ah1", "ah"]


def test_a_phone_that_a_study_names_joins_the_class_of_its_labels():
    classes = {"vowels": ("a", "i"), "nasal": ("ã",)}
    extended = with_phones(classes, ["iː", "ãː", "i", "vowels", "all", "typo"], "ipa")
    assert extended == {"vowels": ("a", "i", "iː"), "nasal": ("ã", "ãː")}
